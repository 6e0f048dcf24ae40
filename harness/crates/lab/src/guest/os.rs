//! What a lab needs of a guest system. A method with a default is for what only some guests have.

use std::{
    collections::BTreeSet,
    net::Ipv4Addr,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, bail};
use async_trait::async_trait;
use muster_collect::Journal;
use muster_core::{
    Accel, Event, Guest, NodeId,
    state::{StaticPods, Vip},
};
use muster_images::{Cache, KubernetesVersion, TalosVersion};
use muster_scenario::{Iso, Scenario};

use super::{Machine, ManagementSecrets, NodeSpec};
use crate::{
    cache::key::Key,
    cluster::{ClusterApi, kubeconfig::Credentials},
    evidence::Evidence,
    net::{Network, Service},
    phases::Phases,
    progress::Progress,
    vm::{Boot, Vm},
};

pub const CONTROL_PLANE_PODS: [&str; 4] = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
];

/// The parts of its lab that a guest works with.
#[derive(Clone)]
pub struct GuestEnv {
    pub network: Network,
    pub journal: Journal,
    pub evidence: Evidence,
    pub phases: Arc<Phases>,
}

/// Makes nodes' configurations. It needs none of the files that they boot from.
#[async_trait]
pub trait GuestConfig: Send + Sync {
    /// `dir` is for scratch.
    async fn new_secrets(&self, dir: &Path) -> Result<ManagementSecrets>;

    /// The control plane whose API server this one's kubelet joins by.
    fn joins_through(&self, control_plane: NodeId) -> NodeId;

    /// The configuration as a user would read it. `dir` is for scratch.
    async fn render(&self, node: &NodeSpec, dir: &Path) -> Result<String>;

    /// Whether a user's own text goes into the configurations, which may then be refused.
    fn has_user_input(&self, _scenario: &Scenario) -> bool {
        false
    }
}

/// A system that is ready to boot.
#[async_trait]
pub trait GuestOs: Send + Sync {
    /// Its name, for reports and for a step's `when`.
    fn kind(&self) -> Guest;

    fn config(&self) -> &dyn GuestConfig;

    /// The release, if a user can choose one.
    fn release(&self) -> Option<TalosVersion> {
        None
    }

    /// The system for a scenario that asks for another release. The inner error says why the
    /// scenario has to be skipped.
    async fn with_release(
        &self,
        release: TalosVersion,
        _cache: &Cache,
        _progress: &Progress,
    ) -> Result<Result<Arc<dyn GuestOs>, String>> {
        Ok(Err(format!(
            "it needs {release}, which the {} guest lacks",
            self.kind()
        )))
    }

    /// The pinned version that is nearest to that of its control planes, and not newer.
    fn kubernetes(&self) -> KubernetesVersion {
        KubernetesVersion::DEFAULT
    }

    /// Gets what its nodes need to run this kubelet, unless they pull that.
    async fn fetch_kubelet(&self, _version: KubernetesVersion) -> Result<()> {
        Ok(())
    }

    /// Gets an ISO that its nodes are to boot from.
    async fn fetch_iso(&self, _iso: &Iso) -> Result<()> {
        Ok(())
    }

    /// Its parts of `versions.json`.
    fn versions(&self) -> Vec<(&'static str, String)>;

    /// Adds all that shapes its nodes, besides [`Self::boot`].
    fn add_to_key(&self, key: &mut Key);

    fn snapshot_life(&self) -> Duration;

    /// The whole host cores that one of its control planes keeps busy under emulation, even when idle.
    fn idle_cores(&self) -> usize;

    /// Whether its nodes pull their kubelet, and other images than the lab's own.
    fn pulls_images(&self) -> bool;

    /// Whether a restored node must not learn the time before [`GuestNode::set_clock`] has run.
    fn restarts_on_clock_jump(&self) -> bool {
        false
    }

    /// The logs that stream into a node's evidence, the most useful first.
    fn log_names(&self) -> &'static [&'static str];

    /// Fails if its nodes have no shell, and says what to use.
    fn check_shell(&self) -> Result<()> {
        Ok(())
    }

    /// Starts what its nodes expect of the gateway.
    fn serve(&self, _env: &GuestEnv) -> Vec<Service> {
        Vec::new()
    }

    /// All that is the same for every node.
    fn boot(&self, accel: Accel) -> Boot;

    /// Writes what the node boots from. Also returns its configuration, with its secrets.
    async fn prepare(&self, machine: &Machine<'_>) -> Result<(Boot, String)>;

    /// As [`Self::prepare`], for a node that comes out of a snapshot. A guest that has its
    /// configuration on its disk can leave that out.
    async fn prepare_restore(&self, machine: &Machine<'_>) -> Result<(Boot, Option<String>)> {
        let (boot, config) = self.prepare(machine).await?;
        Ok((boot, Some(config)))
    }

    /// Writes the node's configuration anew, and returns it.
    async fn write_config(&self, machine: &Machine<'_>) -> Result<String>;

    /// What a line of the console means. It is an error if the line shows another system.
    fn console_event(&self, node: NodeId, line: &str) -> Result<Option<Event>>;

    /// The way to a node whose VM exists. It sends nothing yet.
    async fn open_node(
        &self,
        machine: &Machine<'_>,
        vm: Arc<Vm>,
        env: GuestEnv,
    ) -> Result<Arc<dyn GuestNode>>;
}

/// One node that has a VM.
#[async_trait]
pub trait GuestNode: Send + Sync {
    /// Does what each boot needs from outside. It need not end.
    async fn attend_boot(&self) -> Result<()> {
        Ok(())
    }

    /// Steps a restored node's clock, which stood still, to the gateway's.
    async fn set_clock(&self) -> Result<()>;

    async fn restart_kubelet(&self) -> Result<()>;

    /// Returns once the node has agreed to wipe its configuration and its data, and restart.
    async fn reset(&self, _is_graceful: bool) -> Result<()> {
        bail!("only Talos can reset itself")
    }

    /// Returns once the node has agreed to install this release, and restart into it.
    async fn upgrade(&self, _release: TalosVersion) -> Result<()> {
        bail!("only Talos can upgrade itself")
    }

    /// Gets the node ready to lose power.
    async fn flush_disk(&self) -> Result<()>;

    /// Takes up what [`GuestOs::write_config`] wrote. By default that waits for the next boot.
    async fn reconfigure(&self) -> Result<()> {
        Ok(())
    }

    async fn static_pods(&self) -> Result<StaticPods>;

    /// The end of each container's log.
    async fn pod_logs(&self) -> Result<String>;

    /// The system's own account of its state, for `resources.json`.
    async fn resources(&self) -> Result<String> {
        Ok(String::new())
    }

    /// What the system itself says is wrong.
    async fn problems(&self) -> Vec<Event> {
        Vec::new()
    }

    async fn vip(&self) -> Option<Vip> {
        None
    }

    async fn holds(&self, _vip: Ipv4Addr) -> Result<bool> {
        Ok(false)
    }

    /// The environment variable, and its file, that lead the system's own client to this node.
    fn client_config(&self) -> Option<(&'static str, PathBuf)> {
        None
    }

    /// On each control plane, once its kubelet has missed static pods that are late on purpose.
    async fn release_static_pods(&self) -> Result<()> {
        Ok(())
    }

    /// On each control plane, once an etcd that waits on purpose may start.
    async fn release_etcd(&self) -> Result<()> {
        Ok(())
    }

    /// On the first control plane: starts the cluster, and returns an administrator's credentials.
    async fn bootstrap(&self, secrets: &ManagementSecrets) -> muster_core::Result<Credentials>;

    /// On the first control plane: returns once the cluster has its token and its join RBAC.
    async fn provide_token(&self, api: &ClusterApi, secrets: &ManagementSecrets) -> Result<()>;

    /// On each control plane, once the cluster would let its kubelet in.
    async fn hurry_kubelet(&self) -> Result<()> {
        Ok(())
    }

    /// On the first control plane: returns once etcd has so many voting members.
    async fn until_etcd_has(&self, _voters: u8) -> Result<()> {
        Ok(())
    }
}

/// A kubelet makes a pod's log directory before anything else that could fail.
pub(super) fn static_pods(node: NodeId, defined: &BTreeSet<String>, log_dirs: &str) -> StaticPods {
    let own = CONTROL_PLANE_PODS.map(str::to_owned).into_iter();
    let defined: BTreeSet<_> = own.filter(|pod| defined.contains(pod)).collect();
    let has_logs = |pod: &&String| log_dirs.contains(&format!("_{pod}-{node}_"));
    StaticPods {
        started: defined.iter().filter(has_logs).cloned().collect(),
        defined,
        lacks_etcd: false,
    }
}
