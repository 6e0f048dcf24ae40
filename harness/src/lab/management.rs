//! The management cluster: its control-plane VMs, and the way into its API.

use std::{collections::BTreeMap, net::SocketAddrV4, sync::Arc};

use anyhow::{Result, bail};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Nodes, Site};
use crate::{
    cluster::{API_PORT, ClusterApi},
    guest::{ControlPlaneSpec, Join, ManagementSecrets, NodeSpec, address_of, debian},
    observe::cluster::ReadyNodes,
    template::fill,
    terms::{Cluster, NodeId, Role},
};

pub const JOIN_RBAC: &str = include_str!("../../chart/files/join-rbac.yaml");
pub const BOOTSTRAP_TOKEN: &str = include_str!("../../chart/files/bootstrap-token.yaml");

/// The control plane that the host, and any worker, talks to.
pub const ENTRY: NodeId = NodeId::control_plane(1);

#[derive(Clone)]
pub struct Management {
    pub api: ClusterApi,
    pub secrets: Arc<ManagementSecrets>,
    site: Arc<Site>,
    count: u8,
    up: CancellationToken,
}

impl Management {
    /// Boots nothing.
    pub async fn open(
        site: Arc<Site>,
        secrets: Arc<ManagementSecrets>,
        count: u8,
    ) -> Result<Management> {
        let (_, server) = watch::channel(Some(SocketAddrV4::new(address_of(ENTRY), API_PORT)));
        let admin = secrets.credentials("admin", Some("system:masters"))?;
        let kubeconfig = site.scratch.join("management.kubeconfig");
        let api = ClusterApi::open(&site.network, server, &admin, &kubeconfig).await?;
        Ok(Management {
            api,
            secrets,
            site,
            count,
            up: CancellationToken::new(),
        })
    }

    pub fn control_planes(&self) -> Vec<NodeSpec> {
        let spec = |id| NodeSpec {
            id,
            join: self.join_through(id),
            kubelet_args: BTreeMap::new(),
            control_plane: Some(ControlPlaneSpec {
                secrets: self.secrets.clone(),
                count: self.count,
            }),
        };
        self.nodes().map(spec).collect()
    }

    pub fn join_through(&self, control_plane: NodeId) -> Join {
        Join {
            cluster: Cluster::Management,
            server: format!("https://{}:{API_PORT}", address_of(control_plane)),
            authority: self.secrets.authority.certificate.clone(),
            token: self.secrets.token.clone(),
        }
    }

    /// Turns control planes that were just powered on into a cluster.
    pub async fn bootstrap(self, nodes: Arc<Nodes>) -> Result<()> {
        let Management { api, site, .. } = &self;
        site.phase("waiting for the management API server", api.until_ready())
            .await?;
        let join = async {
            let token = &self.secrets.token;
            api.apply_all(JOIN_RBAC).await?;
            api.apply_all(&fill(
                BOOTSTRAP_TOKEN,
                &[("TOKEN_ID", token.id()), ("TOKEN_SECRET", token.secret())],
            ))
            .await?;
            // Only now, or diagnosis would take the time before for a missing token.
            let mut ready = self.observe();
            api.until_controllers_run().await;
            // After so long without a cluster, a kubelet rests up to a minute between tries.
            for (_, vm) in nodes
                .running()
                .iter()
                .filter(|(node, _)| node.role == Role::ControlPlane)
            {
                vm.run(debian::RESTART_KUBELET).await?;
            }
            ready
                .wait_for(|ready| self.nodes().all(|node| ready.contains(&node)))
                .await?;
            Ok(())
        };
        site.phase("waiting for the control planes to join", join)
            .await?;
        self.up.cancel();
        Ok(())
    }

    /// Takes up a cluster that came out of a snapshot.
    pub fn adopt(&self) {
        self.observe();
        self.up.cancel();
    }

    pub async fn until_up(&self) -> Result<()> {
        let panicked = self
            .site
            .journal
            .until(|timeline| self.nodes().find(|node| timeline.has_panicked(*node)));
        if let Some(node) = self.up.run_until_cancelled(panicked).await {
            bail!("the management cluster cannot come up: the kernel of {node} panicked");
        }
        Ok(())
    }

    fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (1..=self.count).map(NodeId::control_plane)
    }

    fn observe(&self) -> ReadyNodes {
        self.site.observe(Cluster::Management, &self.api)
    }
}
