//! A running lab: a management cluster, perhaps a tenant, and workers.

mod evidence;
mod key;
mod lifecycle;
mod management;
pub mod preview;
mod snapshot;
mod warm;
mod workers;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow};
use futures::{FutureExt, TryFutureExt};
pub use key::Layer;
pub use management::Management;
use muster_collect::{heartbeats, watch::RETRY};
use muster_core::{Cluster, Error, Role, Timeline, printable, units::Size};
use muster_scenario::{Addon, Group, LabFact, Origin, Scenario};
use tokio::sync::OnceCell;
pub use warm::Reuse;

use crate::{
    addons::ClusterAddons,
    cluster::ClusterApi,
    context::LabContext,
    discovery,
    evidence::Evidence,
    guest::ManagementSecrets,
    host::{admission::Admission, resources::Resources},
    nodes::{Nodes, boot_limiter::IsStuck, cluster_probe, hardware_probe, node_probe, plan},
    setup::Setup,
    tenant,
    tenant::{Release, Tenant},
    vm::{Memory, Vm},
};

/// Where the scratch directories of running labs are, in the cache.
pub const DIR: &str = "labs";

/// For the tasks that copy the last of the logs. Ctrl-C must end a run within ten seconds.
const CLOSE_LIMIT: Duration = Duration::from_secs(2);

const ISO_CHANGE: &str =
    "the ISO and the installed system boot with the lab's kernel arguments besides their own";

pub struct Lab {
    pub context: Arc<LabContext>,
    pub nodes: Arc<Nodes>,
    /// How long it waited for another run to build its snapshot.
    pub queued: Duration,
    /// They take effect when the control planes start.
    pub control_plane_faults: plan::ControlPlaneFaults,
    /// A snapshot did not come back to life. This lab is of no use, but a new one can rebuild it.
    pub had_stale_snapshot: bool,
    scenario: Scenario,
    management: Option<Management>,
    release: Option<Release>,
    discovery: Option<Vm>,
    is_observed: OnceCell<()>,
    _admission: Admission,
}

impl Lab {
    /// An empty lab, once the host has room for all that the scenario will boot.
    pub async fn admit(
        setup: Arc<Setup>,
        scenario: &Scenario,
        evidence: Evidence,
        time_scale: f64,
        is_stuck: IsStuck,
    ) -> Result<Lab> {
        let labs = setup.cache.root().join(DIR);
        let turn = setup.queue.lock().await;
        let admission = Admission::request(&labs, needs(scenario), &setup.progress).await?;
        drop(turn);
        let context = Arc::new(LabContext::open(
            setup,
            admission.scratch(),
            evidence,
            time_scale,
            scenario.stack,
        )?);
        for images in context.setup.images_for(scenario) {
            context.serve_images(images).await?;
        }
        let nodes = Arc::new(Nodes::new(context.clone(), scenario, is_stuck));
        let tasks = context.tasks.clone();
        context.spawn(async move { Err(tasks.panic().await) });
        context.spawn(node_probe::run(nodes.clone(), context.journal.clone()));
        context.spawn(hardware_probe::run(context.clone(), nodes.clone()));
        context.spawn(cluster_probe::run(context.clone(), nodes.clone()));
        context.spawn(heartbeats::notice_silence(context.journal.clone(), time_scale).map(Ok));
        Ok(Lab {
            context,
            nodes,
            queued: Duration::ZERO,
            had_stale_snapshot: false,
            scenario: scenario.clone(),
            management: None,
            release: None,
            discovery: None,
            control_plane_faults: plan::ControlPlaneFaults::default(),
            is_observed: OnceCell::new(),
            _admission: admission,
        })
    }

    /// VMs have started once they have power or wait their turn for it, so that the next step can
    /// time them.
    pub async fn start(&mut self, group: Group) -> muster_core::Result<()> {
        match group {
            Group::ControlPlanes => Ok(self.start_control_planes(Memory::Anonymous).await?),
            Group::Tenant => {
                self.start_tenant().await?;
                Ok(self.install_tenant_addons().await?)
            }
            Group::Workers => self.start_workers().await,
        }
    }

    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// What `${lab.NAME}` stands for now.
    pub fn fact(&self, name: LabFact) -> String {
        let version = self.release.as_ref().map(|it| it.kubernetes_version);
        tenant::fact(name, version.unwrap_or(self.scenario.kubernetes_version))
    }

    /// What in it is not the real thing, or differs from it.
    pub fn stand_ins(&self) -> Vec<&'static str> {
        let of_iso = self.scenario.isos().next().map(|_| ISO_CHANGE);
        self.release
            .iter()
            .flat_map(Release::stand_ins)
            .chain(of_iso)
            .collect()
    }

    /// Waits for the cluster, if it is still coming up.
    pub async fn api(&self, cluster: Cluster) -> Result<&ClusterApi> {
        Ok(match cluster {
            Cluster::Management => self.management().await?.api()?,
            Cluster::Tenant => &self.tenant()?.api,
        })
    }

    pub async fn addons(&self, cluster: Cluster) -> Result<&ClusterAddons> {
        Ok(match cluster {
            Cluster::Management => &self.management().await?.addons,
            Cluster::Tenant => &self.tenant()?.addons,
        })
    }

    /// The tenant's release, once the management cluster is up and has what the chart needs.
    pub async fn release(&mut self) -> muster_core::Result<&mut Release> {
        if self.release.is_none() {
            // A lab that begins with its management cluster has them already.
            if self.scenario.from == Origin::Nothing {
                self.install_operators().await?;
            }
            let management = self.management().await?.api()?.clone();
            self.open_release(&management).prepare().await?;
        }
        Ok(self
            .release
            .as_mut()
            .context("the tenant has not started")?)
    }

    /// A restored lab's watches take a moment, and a change before that would not show as one.
    pub async fn until_observed(&self) {
        (self
            .context
            .journal
            .until(|seen| seen.knows_snapshot_boots().then_some(())))
        .await;
        if let Some(release) = self
            .release
            .as_ref()
            .filter(|_| self.scenario.from == Origin::Tenant)
        {
            self.is_observed
                .get_or_init(|| release.until_observed())
                .await;
        }
    }

    pub async fn until_endpoint_answers(&self, cluster: Cluster) -> Result<()> {
        match cluster {
            Cluster::Management => self.started_management()?.until_endpoint_answers().await,
            Cluster::Tenant => self.tenant()?.api.until_ready().await,
        }
    }

    pub async fn until_endpoint_is_silent(&self, cluster: Cluster) -> Result<()> {
        match cluster {
            Cluster::Management => {
                let endpoint = self.started_management()?.endpoint();
                while self.context.network.try_connect(endpoint).await.is_ok() {
                    tokio::time::sleep(RETRY).await;
                }
            }
            Cluster::Tenant => self.tenant()?.until_down().await,
        }
        Ok(())
    }

    /// Each cluster that has been started.
    pub fn clusters(&self) -> impl Iterator<Item = (Cluster, &ClusterApi)> {
        let management = self
            .management
            .iter()
            .filter_map(|management| Some((Cluster::Management, management.api().ok()?)));
        let tenant = self
            .tenant()
            .into_iter()
            .map(|tenant| (Cluster::Tenant, &tenant.api));
        management.chain(tenant)
    }

    /// Returns once every VM is gone, and every task has ended.
    pub async fn close(self) {
        self.context.close();
        let nodes = self.nodes.running().into_iter().map(|it| it.node);
        futures::future::join_all(nodes.map(|node| self.nodes.power_off(node))).await;
        if let Some(vm) = &self.discovery {
            vm.power_off().await;
        }
        // Only now, or a guest's last log lines would be of a network that had failed.
        self.context.network.shut_down();
        if tokio::time::timeout(CLOSE_LIMIT, self.context.tasks.join())
            .await
            .is_err()
        {
            tracing::warn!("a task has outlived its lab");
        }
    }

    async fn start_discovery(&mut self) -> muster_core::Result<()> {
        if has_discovery(&self.scenario) {
            let start = discovery::start(&self.context);
            self.discovery = Some(
                self.context
                    .phases
                    .run("starting the discovery service", start)
                    .await?,
            );
        }
        Ok(())
    }

    fn open_management(&mut self, secrets: Arc<ManagementSecrets>) -> Management {
        let planes = self.scenario.control_planes.clone();
        let management = Management::new(self.context.clone(), secrets, planes);
        self.management.insert(management).clone()
    }

    async fn start_control_planes(&mut self, memory: Memory) -> Result<()> {
        let secrets = self
            .context
            .setup
            .guest
            .config()
            .new_secrets(&self.context.scratch)
            .await?;
        let management = self.open_management(Arc::new(secrets));
        for spec in management.control_planes(&self.nodes, &self.control_plane_faults) {
            self.nodes.power_on(spec, memory).await?;
        }
        let bootstrap = management.bootstrap(self.nodes.clone(), self.control_plane_faults.clone());
        self.context.spawn(bootstrap.map_err(|error| error.source));
        Ok(())
    }

    fn open_release(&mut self, management: &ClusterApi) -> &mut Release {
        let release = Release::new(
            self.context.clone(),
            management,
            self.nodes.clone(),
            &self.scenario,
        );
        self.release.insert(release)
    }

    /// Helm's own, for the tenant's first install.
    pub fn install_timeout(&self) -> Duration {
        tenant::stack_of(&self.scenario)
            .first_wait(self.context.time_scale)
            .1
    }

    async fn start_tenant(&mut self) -> muster_core::Result<()> {
        let context = self.context.clone();
        self.management().await?;
        let timeout = self.install_timeout();
        let install = async { self.release().await?.install().await };
        context
            .phases
            .run_for("installing the tenant with Helm", timeout, install)
            .await
    }

    async fn install_tenant_addons(&self) -> Result<()> {
        match self.tenant() {
            Ok(tenant) => tenant.addons.install(&tenant.api).await.map(drop),
            Err(_) => Ok(()),
        }
    }

    async fn start_workers(&self) -> muster_core::Result<()> {
        let workers = &self.scenario.workers;
        let all = || workers.ids();
        match workers.join {
            Cluster::Tenant => {
                self.release
                    .as_ref()
                    .context("the tenant is not installed")?
                    .start_workers()
                    .await?
            }
            Cluster::Management => {
                // A cluster that is broken on purpose may never come up.
                if !self.has_faulty_control_planes() {
                    self.management().await?;
                }
                self.nodes
                    .power_on_workers(workers, &self.started_management()?.join())
                    .await?
            }
        }
        let outcome = |seen: &Timeline| {
            if all().all(|node| seen.boot(node).is_some() || seen.is_queued(node)) {
                return Some(Ok(()));
            }
            let obstacle = seen.pool.as_ref()?.obstacle.as_deref()?;
            Some(Err(Error::failed(anyhow!(
                "Cluster API makes no machine: {}",
                printable(obstacle)
            ))))
        };
        self.context.journal.until(outcome).await
    }

    fn has_faulty_control_planes(&self) -> bool {
        let mut planes =
            (self.scenario.machines()).filter(|(node, _)| node.role == Role::ControlPlane);
        !self.control_plane_faults.is_empty()
            || planes.any(|(node, healthy)| self.nodes.size(node).is_ok_and(|size| size != healthy))
    }

    /// Waits for it to be up.
    pub async fn management(&self) -> Result<&Management> {
        let management = self.started_management()?;
        management.until_up().await?;
        Ok(management)
    }

    pub fn started_management(&self) -> Result<&Management> {
        (self.management.as_ref()).context("the management cluster has not started")
    }

    pub fn tenant(&self) -> Result<&Tenant> {
        let tenant = self.release.as_ref().and_then(|it| it.tenant.as_ref());
        tenant.context("the tenant is not installed")
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        self.context.close();
    }
}

/// What the scenario takes of the host once all its VMs run.
pub fn needs(scenario: &Scenario) -> Resources {
    // Disks are sparse, so these are what a node writes, with room to spare. For a control plane
    // that includes its snapshots: two, and a third if the lab has operators.
    let written = |role| match role {
        Role::ControlPlane if tenant::operators_of(scenario.stack).is_empty() => Size::gib(6),
        Role::ControlPlane => Size::gib(9),
        Role::Worker => Size::mib(256),
    };
    // A copy of the ISO, and the system that is installed from it.
    let installed = |role| scenario.iso_of(role).map(|_| Size::gib(1));
    let discovery = has_discovery(scenario).then_some(discovery::SIZE);
    let sizes = || scenario.machines().map(|(_, size)| size).chain(discovery);
    let roles = || scenario.machines().map(|(node, _)| node.role);
    Resources {
        cores: sizes().map(|size| usize::from(size.cpus)).sum(),
        memory: sizes().map(|size| size.memory).sum(),
        disk: roles()
            .map(written)
            .chain(roles().filter_map(installed))
            .sum(),
    }
}

fn has_discovery(scenario: &Scenario) -> bool {
    scenario.control_planes.addons.contains(&Addon::Discovery)
}
