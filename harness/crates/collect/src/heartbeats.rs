//! Tells whether kubelets are alive. A Node stays Ready for about a minute after its kubelet ends.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{Api, Client, ResourceExt};
use muster_core::{Event, NodeId, Timeline};

use crate::{
    Journal,
    watch::{Objects, Watch},
};

/// How long a kubelet's Lease lasts. The kubelet renews it every ten seconds.
const LEASE_DURATION: Duration = Duration::from_secs(40);
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Never ends.
pub async fn follow(client: Client, journal: &Journal) {
    let leases = Api::<Lease>::namespaced(client, "kube-node-lease");
    let mut renewals = Renewals::default();
    let record = |node| journal.record(Event::Heartbeat { node });
    Watch::unhurried(leases)
        .for_ever(|leases| renewals.news(leases).into_iter().for_each(record))
        .await
}

/// Never ends. Silence is an event, so that a recording shows it without every heartbeat.
pub async fn notice_silence(journal: Journal, time_scale: f64) {
    let limit = LEASE_DURATION.mul_f64(time_scale.max(1.0));
    loop {
        tokio::time::sleep(CHECK_INTERVAL).await;
        for node in journal.read(|seen| overdue(seen, journal.now(), limit)) {
            journal.record(Event::Silent { node });
        }
    }
}

fn overdue(seen: &Timeline, now: Duration, limit: Duration) -> Vec<NodeId> {
    let is_overdue = |node: &NodeId| seen.quiet_since(*node).is_some_and(|at| at + limit <= now);
    seen.nodes.keys().copied().filter(is_overdue).collect()
}

/// Guests' clocks may be wrong, so only a change of a Lease counts, and not the time in it.
#[derive(Default)]
struct Renewals(Option<BTreeMap<NodeId, MicroTime>>);

impl Renewals {
    fn news(&mut self, leases: &Objects<Lease>) -> Vec<NodeId> {
        let renewal = |lease: &Lease| {
            let time = lease.spec.as_ref()?.renew_time.clone()?;
            Some((lease.name_any().parse().ok()?, time))
        };
        let now: BTreeMap<_, _> = leases.values().filter_map(renewal).collect();
        let Some(before) = self.0.replace(now.clone()) else {
            return Vec::new();
        };
        let renewed = (now.into_iter()).filter(|(node, time)| before.get(node) != Some(time));
        renewed.map(|(node, _)| node).collect()
    }
}

#[cfg(test)]
mod tests {
    use muster_core::Stage;
    use serde_json::json;

    use super::*;

    const NODE: NodeId = NodeId::worker(1);

    #[test]
    fn a_lease_that_was_there_already_is_no_heartbeat() {
        let mut renewals = Renewals::default();
        let mut news = |second: u8| {
            let spec = json!({"renewTime": format!("2001-01-01T00:00:0{second}.000000Z")});
            let lease = json!({"metadata": {"name": "worker-1"}, "spec": spec});
            renewals.news(&[(String::new(), serde_json::from_value(lease).unwrap())].into())
        };
        assert_eq!([news(1), news(1), news(2)], [vec![], vec![], vec![NODE]]);
    }

    #[test]
    fn a_pause_does_not_count_towards_silence() {
        let (mut seen, at) = (Timeline::default(), Duration::from_secs);
        let is_overdue = |seen: &Timeline, now| overdue(seen, at(now), at(40)) == [NODE];
        seen.add(at(0), &Event::powered_on(NodeId::worker(1), "abcdef"));
        assert!(!is_overdue(&seen, 50));
        seen.add(at(50), &Event::reached(NODE, Stage::Registered));
        assert!(!is_overdue(&seen, 89) && is_overdue(&seen, 90));
        seen.add(at(60), &Event::Paused { node: NODE });
        assert!(!is_overdue(&seen, 200));
        seen.add(at(200), &Event::Resumed { node: NODE });
        assert!(!is_overdue(&seen, 239) && is_overdue(&seen, 240));
    }
}
