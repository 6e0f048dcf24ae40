//! Has a node reset or upgrade itself.

use std::time::Duration;

use anyhow::{Context, anyhow};
use k8s_openapi::api::core::v1::Node;
use kube::Api;
use muster_collect::api::plain;
use muster_core::{Cluster, Error, NodeId, Result, Role, Stage, Timeline, printable};
use muster_images::TalosVersion;
use muster_scenario::{Reset, Upgrade};
use tokio::time::timeout;

use super::Lab;

impl Lab {
    /// Returns once the node has wiped itself and restarted.
    pub async fn reset(&self, reset: Reset) -> Result<()> {
        let os = self.nodes.booted(reset.node).map_err(Error::failed)?.os;
        if reset.node.role == Role::ControlPlane {
            self.management().await?.enter_beside(reset.node);
            self.nodes.rewrite_config(reset.node).await?;
        }
        let request = async {
            if reset.node.role == Role::ControlPlane {
                // One that has just joined may be Ready and have no vote yet.
                os.until_etcd_has(self.scenario.control_planes.count)
                    .await?;
            }
            os.reset(reset.is_graceful).await
        };
        self.rewrite(reset.node, "reset", reset.within, request)
            .await
    }

    /// Returns once the node has installed the release and restarted.
    pub async fn upgrade(&self, upgrade: Upgrade) -> Result<()> {
        let node = upgrade.node;
        if !self
            .context
            .journal
            .read(|seen| seen.stands_at(node, Stage::Ready))
        {
            return Err(Error::failed(anyhow!("{node} is not Ready to begin with")));
        }
        let (os, release) = (self.nodes.booted(node)?.os, self.release_after(upgrade)?);
        self.rewrite(node, "upgrade", upgrade.within, os.upgrade(release))
            .await
    }

    /// For a node that is Ready again, and had had so many boots once it had restarted.
    pub async fn check_upgraded(&self, upgrade: Upgrade, boots: usize) -> Result<()> {
        let (node, release) = (upgrade.node, self.release_after(upgrade)?);
        if self.context.journal.read(|seen| seen.boot_count(node)) > boots {
            return Err(Error::failed(anyhow!(
                "{node} has restarted once more, as Talos does to roll an upgrade back"
            )));
        }
        let cluster = match node.role {
            Role::ControlPlane => Cluster::Management,
            Role::Worker => self.scenario.workers.join,
        };
        let nodes = Api::<Node>::all(self.api(cluster).await?.client.clone());
        let status = nodes.get(&node.to_string()).await.map_err(plain)?.status;
        let system = status
            .and_then(|it| it.node_info)
            .unwrap_or_default()
            .os_image;
        // A build from source may carry a suffix.
        if system
            .split(['(', ')', '-'])
            .any(|it| it == release.to_string())
        {
            return Ok(());
        }
        Err(Error::failed(anyhow!(
            "{node} runs {}, and not {release}",
            printable(&system)
        )))
    }

    fn release_after(&self, upgrade: Upgrade) -> anyhow::Result<TalosVersion> {
        (upgrade.to.or(self.context.setup.guest.release())).context("only Talos can upgrade itself")
    }

    /// Talos also restarts when it has failed, so the restart alone shows nothing.
    async fn rewrite(
        &self,
        node: NodeId,
        what: &str,
        within: Duration,
        request: impl Future<Output = anyhow::Result<()>>,
    ) -> Result<()> {
        let journal = &self.context.journal;
        let (began, boots) = (journal.now(), journal.read(|seen| seen.boot_count(node)));
        let restarted = |seen: &Timeline| {
            (seen.boot_count(node) > boots).then(|| seen.is_rewritten_since(node, began))
        };
        let whole = async {
            request.await?;
            anyhow::Ok(journal.until(restarted).await)
        };
        let why = match timeout(within.mul_f64(self.context.time_scale), whole).await {
            Ok(Ok(true)) => return Ok(()),
            Ok(Err(refusal)) => return Err(Error::failed(refusal)),
            Ok(Ok(false)) => format!("{node} has restarted without finishing its {what}"),
            Err(_) => format!("time is up, and {node} has not restarted"),
        };
        let latest = journal.read(|seen| {
            let error = seen
                .log_errors(node)
                .find(|it| it.seen.last >= began && it.log != "kubelet")?;
            Some(format!("; its latest error is: {}", printable(&error.text)))
        });
        Err(Error::failed(anyhow!(
            "{why}{}",
            latest.unwrap_or_default()
        )))
    }
}
