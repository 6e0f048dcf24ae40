//! Drains workers, and takes them out of a lab.

use anyhow::anyhow;
use muster_core::{Cluster, Error, NodeId, Result, Stage};
use muster_scenario::{Drain, DrainOutcome};
use tokio::time::timeout;

use super::Lab;
use crate::cluster::drain::Obstacle;

impl Lab {
    pub async fn drain(&self, drain: Drain) -> Result<()> {
        let api = self.api(self.scenario.workers.join).await?;
        let mut obstacle = Obstacle::Api("the API server does not answer".into());
        let within = drain.within.mul_f64(self.context.time_scale);
        let drained = timeout(within, api.drain(drain.node, |it| obstacle = it)).await;
        match (drained, drain.outcome, obstacle) {
            (Ok(()), DrainOutcome::Drained, _)
            | (Err(_), DrainOutcome::Blocked, Obstacle::Budget(..)) => Ok(()),
            (Ok(()), DrainOutcome::Blocked, _) => Err(Error::failed(anyhow!("every pod has left"))),
            (Err(_), _, obstacle) => Err(Error::failed(anyhow!("time is up, and {obstacle}"))),
        }
    }

    /// Returns once neither its machine nor its Node is left.
    pub async fn remove(&self, node: NodeId) -> Result<()> {
        let (journal, cluster) = (&self.context.journal, self.scenario.workers.join);
        if !journal.read(|seen| seen.has_machine(node)) {
            return Err(Error::failed(anyhow!("{node} has no machine")));
        }
        // No pod could end on a node that is away.
        if journal.read(|seen| seen.stands_at(node, Stage::Ready)) {
            self.drain(Drain::of(node)).await?;
        }
        match self.release.as_ref().filter(|_| cluster == Cluster::Tenant) {
            Some(release) => release.remove_worker(node).await?,
            None => self.nodes.destroy(node).await?,
        }
        // Its kubelet has gone by now, and cannot register again.
        self.api(cluster).await?.delete_node(node).await
    }
}
