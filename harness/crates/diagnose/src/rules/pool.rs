//! What a worker pool does not do for a node.

use muster_core::{Cause, Cluster, Role, shell};

use crate::{
    case::{Case, Explanation},
    evidence::{Evidence, Source, evidence},
};

pub fn backoff(case: &Case) -> Option<Explanation> {
    let (pool, scans) = (case.timeline.pool.as_ref()?, case.timeline.idle_scans?);
    let backoff = pool.backoff.as_ref().filter(|it| it.pending_pods > 0)?;
    let restart = if backoff.is_autoscaler {
        "restart the cluster autoscaler's pod, or wait out its back-off of 5 to 30 minutes"
            .to_owned()
    } else {
        format!(
            "restart the scaler: \
             kubectl annotate workerpool {} --overwrite muster.test/restart-scaler=\"$(date +%s)\"",
            shell::sanitized(&pool.name)
        )
    };
    (case.boot.is_none() && case.node.role == Role::Worker).then(|| Explanation {
        cause: Cause::ScalerBackoff,
        evidence: vec![
            evidence!(Source::Timeline, "{} has no machine", case.node),
            evidence!(
                Source::Pool(pool.name.clone()),
                "it is at {} machines; pods pending: {}",
                pool.replicas,
                backoff.pending_pods
            ),
            evidence!(
                Source::Pool(pool.name.clone()),
                "its scaler has backed off, as {}",
                backoff.reason
            ),
        ],
        remedy: format!("fix what kept that machine from joining, then {restart}").into(),
        conclusive: scans.twice_after(case.since.wait),
    })
}

/// Never conclusive, as a Job may still bring what Cluster API lacks.
pub fn obstacle(case: &Case) -> Option<Explanation> {
    let pool = case.timeline.pool.as_ref()?;
    let obstacle = pool.obstacle.as_ref()?;
    if case.boot.is_some() || case.node.role != Role::Worker {
        return None;
    }
    let evidence = vec![
        evidence!(Source::Timeline, "{} has no machine", case.node),
        evidence!(Source::Pool(pool.name.clone()), "{obstacle}"),
    ];
    Some(Explanation::of(
        Cause::MachineNotProvisioned,
        evidence,
        false,
    ))
}

/// It is no cause, but says why no new machine is coming.
pub fn stopped_remediation(case: &Case) -> Option<Evidence> {
    let pool = case
        .timeline
        .pool
        .as_ref()
        .filter(|pool| pool.overdue > 0)?;
    let why = pool.remediation_stopped.as_ref()?;
    (case.boot?.cluster == Cluster::Tenant).then(|| {
        evidence!(
            Source::Pool(pool.name.clone()),
            "its health check replaces nothing: {why}"
        )
    })
}
