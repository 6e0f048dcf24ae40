//! Expectations of pools and pods, which hold only if their nodes are alive now.

use std::collections::BTreeMap;

use muster_core::{Cluster, NodeId, Role, Stage, state::Pool};
use muster_scenario::PoolCount;

use super::{Judgement, Wait, wrong};

impl Wait<'_> {
    pub fn pool(&self, expected: &BTreeMap<PoolCount, u8>) -> Judgement {
        let Some(pool) = &self.timeline.pool else {
            return self.unless_in_time("there is no pool".to_owned());
        };
        let is_met = |(count, n): (&PoolCount, &u8)| count_in(pool, *count) == u32::from(*n);
        if !expected.iter().all(is_met) {
            let counts = PoolCount::ALL.map(|count| format!("{} {count}", count_in(pool, count)));
            return self.unless_in_time(format!("the pool is at {}", counts.join(", ")));
        }
        if pool.is_behind {
            return self.unless_in_time("the pool has not acted on its latest change".to_owned());
        }
        if self.settled.is_some_and(|at| at > self.now) {
            return None;
        }
        if !expected.contains_key(&PoolCount::Ready) {
            return Some(Ok(()));
        }
        let workers = (self.timeline.nodes.keys().copied()).filter(|it| it.role == Role::Worker);
        let (ready, others): (Vec<NodeId>, Vec<NodeId>) =
            workers.partition(|node| self.timeline.stands_at(*node, Stage::Ready));
        if ready.len() == pool.ready as usize {
            return self.once_confirmed(&ready);
        }
        let lapsed = others
            .iter()
            .filter(|it| self.timeline.live_boot(**it).is_some());
        let why = lapsed.map(|node| self.position(*node)).next();
        self.unless_in_time(format!(
            "the pool counts {} ready, but {}",
            pool.ready,
            why.unwrap_or_else(|| format!("the cluster has {}", ready.len()))
        ))
    }

    /// `name` is `NAMESPACE/NAME`.
    pub fn running(&self, cluster: Cluster, name: &str) -> Judgement {
        let Some(pod) = self.timeline.pod(cluster, name) else {
            return self.unless_in_time("the pod does not exist".to_owned());
        };
        if let Some(why) = &pod.status.unready {
            return self.unless_in_time(format!("the pod {why}"));
        }
        let Some(node) = pod.status.node else {
            return Some(Ok(()));
        };
        if !self.timeline.stands_at(node, Stage::Ready) {
            return self.unless_in_time(format!("the pod's node {}", self.position(node)));
        }
        if self.timeline.is_of_earlier_boot(pod) {
            return self.unless_in_time(format!("the pod has not started since {node} booted"));
        }
        self.once_confirmed(&[node])
    }

    /// A pool or a pod can depend on any node, so it has as long as the last to get its turn to boot.
    fn unless_in_time(&self, why: String) -> Judgement {
        let mut queued = self.timeline.ever_queued();
        let has_late_turn = !self.within.is_zero() && queued.any(|it| !self.time_is_up(it));
        if self.now < self.since.wait + self.within || has_late_turn {
            return None;
        }
        wrong(self.overdue(why))
    }
}

fn count_in(pool: &Pool, count: PoolCount) -> u32 {
    match count {
        PoolCount::Replicas => pool.replicas,
        PoolCount::Ready => pool.ready,
        PoolCount::Overdue => pool.overdue,
        PoolCount::Replaced => pool.replaced,
    }
}
