//! Says why a node is stuck. It is blind: it reads the timeline, and never a scenario or a fault.

use std::time::Duration;

use crate::{
    observe::{BootRecord, Timeline},
    terms::{Cause, Cluster, Finding, NodeId, Stage},
};

/// One refusal could have crossed the token's creation.
const CONFIRMING_REFUSALS: usize = 2;
const QUOTED_COMPLAINTS: usize = 4;

const KUBEADM_GROUP: &str = "system:bootstrappers:kubeadm:default-node-token";
const TALOS_GROUP: &str = "system:bootstrappers:nodes";

pub struct Diagnosis {
    pub finding: Finding,
    /// Waiting longer cannot help.
    pub conclusive: bool,
}

struct Explanation {
    cause: Cause,
    evidence: Vec<String>,
    remedy: String,
    conclusive: bool,
}

/// `None` for a node that is not stuck. Retries from before `since` confirm nothing, as the world
/// may have changed.
pub fn diagnose(timeline: &Timeline, node: NodeId, since: Duration) -> Option<Diagnosis> {
    let boot = timeline.boot(node)?;
    let stage = timeline
        .stuck_at(node)
        .or(boot.kernel_panic.as_ref().map(|_| Stage::Ready))?;
    let Explanation {
        cause,
        evidence,
        remedy,
        conclusive,
    } = kernel_panic(boot)
        .or_else(|| token_missing(timeline, boot, stage, since))
        .unwrap_or_else(|| unknown(timeline, node, boot));
    Some(Diagnosis {
        finding: Finding {
            node,
            stage,
            cause,
            evidence,
            remedy,
        },
        conclusive,
    })
}

fn kernel_panic(boot: &BootRecord) -> Option<Explanation> {
    let panic = boot.kernel_panic.as_ref()?;
    Some(Explanation {
        cause: Cause::KernelPanic,
        evidence: vec![format!("console: {panic}")],
        remedy: "read the console log above the panic; if memory ran out, give the node more"
            .to_owned(),
        conclusive: true,
    })
}

fn token_missing(
    timeline: &Timeline,
    boot: &BootRecord,
    stage: Stage,
    since: Duration,
) -> Option<Explanation> {
    let BootRecord {
        cluster,
        token_id: id,
        ..
    } = boot;
    let (unchanged_since, held) = timeline.tokens.get(cluster)?;
    let (_, request) = boot.refusals.back()?;
    if stage != Stage::Authenticated || held.contains(id) {
        return None;
    }
    let others = match Vec::from_iter(held.iter().map(String::as_str)).join(", ") {
        none if none.is_empty() => "and no other token".to_owned(),
        ids => format!("only tokens with other ids ({ids})"),
    };
    let mut evidence = vec![
        format!("node configuration: the kubelet presents the bootstrap token with id {id}"),
        format!("{cluster} cluster: there is no Secret kube-system/bootstrap-token-{id}, {others}"),
        format!("{cluster} audit log: 401 Unauthorized for {request}"),
    ];
    let mut complaints = boot.complaints.iter().rev();
    evidence.extend(
        complaints
            .find(|(_, text)| text.contains("certificate signing request"))
            .map(quote),
    );
    // A management cluster may be Talos's own, which grants the join to another group.
    let groups = match cluster {
        Cluster::Tenant => KUBEADM_GROUP.to_owned(),
        Cluster::Management => format!("{KUBEADM_GROUP},{TALOS_GROUP}"),
    };
    let fresh = boot
        .refusals
        .iter()
        .filter(|(at, _)| *at > since.max(*unchanged_since));
    Some(Explanation {
        cause: Cause::BootstrapTokenMissing,
        evidence,
        remedy: format!(
            "with the node's token in $TOKEN, run against the {cluster} cluster: \
             kubectl -n kube-system create secret generic bootstrap-token-{id} \
             --type=bootstrap.kubernetes.io/token --from-literal=token-id={id} \
             --from-literal=token-secret=\"${{TOKEN#*.}}\" \
             --from-literal=usage-bootstrap-authentication=true \
             --from-literal=auth-extra-groups={groups}"
        ),
        conclusive: fresh.count() >= CONFIRMING_REFUSALS,
    })
}

fn unknown(timeline: &Timeline, node: NodeId, boot: &BootRecord) -> Explanation {
    let mut evidence = vec![
        match boot.stages.iter().max_by_key(|(stage, at)| (**at, **stage)) {
            Some((stage, at)) => format!(
                "timeline: last reached {stage}, at {:.1} s",
                at.as_secs_f64()
            ),
            None => "timeline: no stage reached since power-on".to_owned(),
        },
    ];
    if boot.restarts > 0 {
        evidence.push(format!(
            "timeline: restart {} since power-on",
            boot.restarts
        ));
    }
    let refusal = boot
        .refusals
        .back()
        .filter(|_| !boot.stages.contains_key(&Stage::Authenticated));
    evidence.extend(
        refusal.map(|(_, request)| {
            format!("{} audit log: 401 Unauthorized for {request}", boot.cluster)
        }),
    );
    let failed_pull = timeline.failed_pulls.back();
    evidence.extend(failed_pull.map(|(image, cause)| format!("registry: no {image}: {cause}")));
    let older = boot.complaints.len().saturating_sub(QUOTED_COMPLAINTS);
    evidence.extend(boot.complaints.iter().skip(older).map(quote));
    Explanation {
        cause: Cause::Unknown,
        evidence,
        remedy: format!(
            "no known cause fits; the node's logs are in the evidence folder, under {node}"
        ),
        conclusive: false,
    }
}

fn quote((log, text): &(String, String)) -> String {
    format!("{log}: {text}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::observe::{Event, power_on};

    const NODE: NodeId = NodeId::worker(1);

    /// A worker that reached the tenant at 1 s and was refused at each of `refusals`.
    fn refused(held: &[&str], refusals: &[u64]) -> Timeline {
        let (node, cluster) = (NODE, Cluster::Tenant);
        let mut timeline = Timeline::default();
        let mut add = |at, event| timeline.add(Duration::from_secs(at), &event);
        add(
            0,
            Event::Tokens {
                cluster,
                ids: held.iter().map(|id| (*id).to_owned()).collect(),
            },
        );
        add(0, power_on());
        for stage in Stage::ALL
            .iter()
            .take_while(|stage| **stage < Stage::Authenticated)
        {
            add(1, Event::reached(node, *stage));
        }
        for at in refusals {
            add(
                *at,
                Event::Refused {
                    node,
                    cluster,
                    request: "create /csr".into(),
                },
            );
        }
        timeline
    }

    fn verdict(timeline: &Timeline, since: u64) -> (Cause, bool) {
        let diagnosis = diagnose(timeline, NODE, Duration::from_secs(since)).unwrap();
        (diagnosis.finding.cause, diagnosis.conclusive)
    }

    #[test]
    fn a_missing_token_takes_two_fresh_refusals_to_be_conclusive() {
        let missing = Cause::BootstrapTokenMissing;
        assert_eq!(verdict(&refused(&["others"], &[2, 4]), 0), (missing, true));
        assert_eq!(verdict(&refused(&[], &[2]), 0), (missing, false));
        assert_eq!(verdict(&refused(&[], &[2, 4]), 3), (missing, false));
    }

    #[test]
    fn it_does_not_guess() {
        assert_eq!(
            verdict(&refused(&["abcdef"], &[2, 4]), 0),
            (Cause::Unknown, false)
        );
        assert_eq!(verdict(&refused(&[], &[]), 0), (Cause::Unknown, false));
    }

    #[test]
    fn a_node_that_joined_after_all_yields_no_finding() {
        let mut timeline = refused(&[], &[2, 4]);
        timeline.add(Duration::from_secs(9), &Event::reached(NODE, Stage::Ready));
        assert!(diagnose(&timeline, NODE, Duration::ZERO).is_none());
    }
}
