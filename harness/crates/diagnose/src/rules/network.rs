//! A registered node has no network for pods.

use std::time::Duration;

use muster_core::{Cause, Stage, join_checks::FailedDial};

use crate::{
    case::{Case, Explanation, Join, known_error_of},
    evidence::{Source, evidence, list, quote},
    remedy::Remedy,
};

/// A healthy node's network is ready within a third of this, under emulation.
const NETWORK_TIME: Duration = Duration::from_secs(30);

pub fn not_ready(case: &Case) -> Option<Explanation> {
    let mut errors = case.lasting_log_errors();
    let error =
        errors.find(|it| known_error_of(it).is_some_and(|it| it.cause == Cause::CniNotReady))?;
    let mut explanation = no_cni(&case.join()?)?;
    explanation.evidence.insert(0, quote(error));
    (error.seen.last >= case.boot?.last_advance() + NETWORK_TIME).then_some(explanation)
}

/// For a node whose pod network is known not to be ready.
pub fn no_cni(join: &Join) -> Option<Explanation> {
    let is_awaited = !join.checks?.unready_pods.as_ref()?.is_empty();
    (join.stage == Stage::Ready && !is_awaited).then(|| Explanation {
        cause: Cause::CniMissing,
        evidence: vec![evidence!(
            join.source(),
            "no pod that could bring a CNI is starting on {}",
            join.name
        )],
        remedy: Remedy::kubectl("get daemonsets -A".into())
            .after("install a CNI; if one is installed, see that it has a pod for this node: "),
        // Whatever installs one may only be late.
        conclusive: false,
    })
}

/// A CNI's pod asks the API server at its cluster IP, which only kube-proxy makes lead anywhere.
pub fn kube_proxy(case: &Case) -> Option<Explanation> {
    let checks = &case.join_checks()?.state;
    let cni = checks
        .cluster_ip_dial
        .as_ref()
        .filter(|_| case.stage == Stage::Ready)?;
    let quote = |it: &FailedDial| {
        evidence!(
            Source::Pod(it.pod.clone()),
            "dial tcp {}: {}",
            it.address,
            it.error
        )
    };
    let mut evidence = vec![
        quote(cni),
        evidence!(
            case.cluster()?,
            "that is its API server's cluster IP, and the pod is not ready"
        ),
    ];
    let advertised = checks.advertised.as_ref()?;
    let is_wrong = |it: &&FailedDial| !advertised.contains(&it.address.ip().to_string());
    let Some(proxy) = checks.kube_proxy_dial.as_ref().filter(is_wrong) else {
        // kube-proxy starts beside the CNI's pod, whose first tries fail on a healthy node too.
        let has_lasted = case.join_checks()?.when.last >= case.boot?.last_advance() + NETWORK_TIME;
        evidence.extend(checks.kube_proxy_dial.as_ref().map(quote));
        return has_lasted.then(|| Explanation::of(Cause::ServiceIpUnreachable, evidence, false));
    };
    evidence.extend([
        quote(proxy),
        evidence!(
            case.cluster()?,
            "its API server answers muster, and gives {} as its address",
            list(advertised)
        ),
    ]);
    // The endpoint may be a VIP that is about to come up.
    Some(Explanation::of(
        Cause::KubeProxyWrongEndpoint,
        evidence,
        false,
    ))
}
