//! The management cluster: its control-plane VMs, and the way into its API.

use std::{
    net::SocketAddrV4,
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result, bail};
use muster_collect::{joins::ReadyNodes, watch::RETRY};
use muster_core::{API_PORT, Cluster, NodeId, Stage, Timeline};
use muster_scenario::{ControlPlaneFault, ControlPlanes};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    addons::ClusterAddons,
    cluster::{ClusterApi, kubeconfig::Credentials},
    context::LabContext,
    guest::{ENTRY, Join, ManagementSecrets, NodeSpec},
    net::address::{VIP, address_of},
    nodes::{
        Nodes,
        plan::{self, ControlPlaneFaults},
    },
};

#[derive(Clone)]
pub struct Management {
    pub secrets: Arc<ManagementSecrets>,
    pub addons: ClusterAddons,
    context: Arc<LabContext>,
    planes: ControlPlanes,
    /// The API server that the host talks to.
    entry: watch::Sender<Option<SocketAddrV4>>,
    /// Talos hands out the credentials only once it runs.
    api: Arc<OnceLock<ClusterApi>>,
    up: CancellationToken,
    etcd_allowed: CancellationToken,
}

impl Management {
    /// Boots nothing.
    pub fn new(
        context: Arc<LabContext>,
        secrets: Arc<ManagementSecrets>,
        planes: ControlPlanes,
    ) -> Self {
        context.network.set_name(plan::ENDPOINT_NAME, VIP);
        let (version, endpoint) = (
            context.setup.guest.kubernetes(),
            plan::management_join(&planes, &secrets).address,
        );
        Management {
            addons: ClusterAddons::new(&planes.addons, version, endpoint),
            secrets,
            context,
            planes,
            entry: watch::Sender::new(Some(SocketAddrV4::new(address_of(ENTRY), API_PORT))),
            api: Arc::default(),
            up: CancellationToken::new(),
            etcd_allowed: CancellationToken::new(),
        }
    }

    /// Sends nothing yet.
    pub async fn connect(&self, admin: &Credentials) -> Result<&ClusterApi> {
        let server = self.entry.subscribe();
        let kubeconfig = self.context.scratch.join("management.kubeconfig");
        let api = ClusterApi::open(&self.context.network, server, admin, &kubeconfig).await?;
        Ok(self.api.get_or_init(|| api))
    }

    pub fn api(&self) -> Result<&ClusterApi> {
        self.api.get().context("the management cluster is not up")
    }

    pub fn control_planes(&self, nodes: &Nodes, faults: &ControlPlaneFaults) -> Vec<NodeSpec> {
        plan::control_planes(
            self.context.setup.guest.config(),
            &self.planes,
            &self.secrets,
            faults,
            |node| nodes.size(node).unwrap_or(self.planes.size).memory,
        )
    }

    /// Leads the host's new connections to another control plane than this, if there is one.
    pub fn enter_beside(&self, node: NodeId) {
        if let Some(other) = self.nodes().find(|it| *it != node) {
            (self.entry).send_replace(Some(SocketAddrV4::new(address_of(other), API_PORT)));
        }
    }

    /// Where workers join.
    pub fn endpoint(&self) -> SocketAddrV4 {
        SocketAddrV4::new(self.join().address, API_PORT)
    }

    pub async fn until_endpoint_answers(&self) -> Result<()> {
        self.until_up().await?;
        let (network, endpoint) = (&self.context.network, self.endpoint());
        while network.try_connect(endpoint).await.is_err() {
            tokio::time::sleep(RETRY).await;
        }
        let kubeconfig = self.context.scratch.join("endpoint.kubeconfig");
        let (_, server) = watch::channel(Some(endpoint));
        let api = ClusterApi::open(network, server, &self.api()?.admin, &kubeconfig).await?;
        api.until_ready().await
    }

    pub fn join(&self) -> Join {
        plan::management_join(&self.planes, &self.secrets)
    }

    /// Turns control planes that were just powered on into a cluster.
    pub async fn bootstrap(
        self,
        nodes: Arc<Nodes>,
        faults: ControlPlaneFaults,
    ) -> muster_core::Result<()> {
        let context = &self.context;
        if faults.contains(&ControlPlaneFault::StaticPodsLate) {
            self.hold_back_static_pods(&nodes).await?;
        }
        if faults.contains(&ControlPlaneFault::EtcdNotBootstrapped) {
            self.hold_back_etcd(&nodes).await?;
        }
        let entry = nodes.handle(ENTRY).context("a control plane is off")?.os;
        let admin = entry.bootstrap(&self.secrets).await?;
        let api = self.connect(&admin).await?;
        context
            .phases
            .run("waiting for the management API server", api.until_ready())
            .await?;
        let join = async {
            entry.provide_token(api, &self.secrets).await?;
            // Only now, or diagnosis would take the time before for a missing token.
            let mut ready = context.observe(Cluster::Management, api);
            api.until_controllers_run().await;
            for handle in self.nodes().filter_map(|node| nodes.handle(node)) {
                handle.os.hurry_kubelet().await?;
            }
            self.until_all_in(&mut ready).await?;
            if self.planes.count > 1 {
                entry.until_etcd_has(self.planes.count).await?;
            }
            self.addons.install(api).await?;
            self.addons.until_dns_runs(api).await;
            anyhow::Ok(())
        };
        context
            .phases
            .run("waiting for the control planes to join", join)
            .await?;
        self.up.cancel();
        Ok(())
    }

    /// Lets the kubelets start first.
    async fn hold_back_static_pods(&self, nodes: &Nodes) -> Result<()> {
        for node in self.nodes() {
            let has_started =
                |seen: &Timeline| seen.is_past(node, Stage::KubeletStarted).then_some(());
            self.context.journal.until(has_started).await;
            if let Some(handle) = nodes.handle(node) {
                handle.os.release_static_pods().await?;
            }
        }
        Ok(())
    }

    /// Lets a bootstrap that was held back go on.
    pub fn allow_etcd(&self) {
        self.etcd_allowed.cancel();
    }

    async fn hold_back_etcd(&self, nodes: &Nodes) -> Result<()> {
        self.etcd_allowed.cancelled().await;
        for handle in self.nodes().filter_map(|node| nodes.handle(node)) {
            handle.os.release_etcd().await?;
        }
        Ok(())
    }

    async fn until_all_in(&self, ready: &mut ReadyNodes) -> Result<()> {
        let all_in = ready.wait_for(|ready| self.nodes().all(|node| ready.contains(&node)));
        Ok(all_in.await.map(drop)?)
    }

    /// Takes up a cluster that came out of a snapshot.
    pub fn adopt(&self) -> Result<()> {
        self.context.observe(Cluster::Management, self.api()?);
        self.up.cancel();
        Ok(())
    }

    pub async fn until_up(&self) -> Result<()> {
        let panicked = self
            .context
            .journal
            .until(|timeline| self.nodes().find(|node| timeline.has_panicked(*node)));
        if let Some(node) = self.up.run_until_cancelled(panicked).await {
            bail!("the management cluster cannot come up: the kernel of {node} panicked");
        }
        Ok(())
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (1..=self.planes.count).map(NodeId::control_plane)
    }
}
