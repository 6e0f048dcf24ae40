//! The lab's VMs, by node.

pub mod boot_limiter;
pub mod cluster_probe;
mod config_faults;
pub mod hardware_probe;
mod launch;
pub mod node_probe;
pub mod observer;
pub mod plan;
mod vm_faults;

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use anyhow::{Context, Result};
use boot_limiter::{BootLimiter, IsStuck};
pub use config_faults::Misconfiguration;
use futures::future::try_join_all;
pub use launch::CONFIG;
use muster_collect::unix_s;
use muster_core::{Event, MachineSize, NodeId, Role, Stage, Timeline, state::BootConfig};
use muster_scenario::{ConfigFault, Scenario, Stack, Workers};
use observer::NodeObserver;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::{Instrument, info, instrument};

use crate::{
    context::LabContext,
    guest::{GuestNode, Join, NodeSpec},
    host::{priority::Niceness, resources},
    vm::{DiskHealth, Memory, Vm},
};

const FLUSH_LIMIT: Duration = Duration::from_secs(90);

/// A node that has a VM.
#[derive(Clone)]
pub struct Handle {
    pub node: NodeId,
    pub vm: Arc<Vm>,
    pub os: Arc<dyn GuestNode>,
}

pub struct Nodes {
    context: Arc<LabContext>,
    /// On a small host, a crowd of booting workers would starve the control planes that they are
    /// to join, and then keep them starved with their retries.
    booting_niceness: Niceness,
    /// Workers whose turn to boot is over give way to those that are booting.
    booted_niceness: Niceness,
    limiter: BootLimiter,
    has_operators: bool,
    is_stuck: IsStuck,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// What each node gets at its next power-on.
    sizes: BTreeMap<NodeId, MachineSize>,
    disks: BTreeMap<NodeId, DiskHealth>,
    config_faults: BTreeMap<(NodeId, ConfigFault), Misconfiguration>,
    running: BTreeMap<NodeId, Running>,
    /// Of the VMs that are gone.
    spent_cpu: Duration,
}

struct Running {
    handle: Handle,
    /// As it was asked for.
    spec: NodeSpec,
    /// As the node was told it.
    join: Join,
    powered: DropGuard,
}

impl Nodes {
    pub fn new(context: Arc<LabContext>, scenario: &Scenario, is_stuck: IsStuck) -> Nodes {
        let sizes = scenario.machines().collect();
        let workers = &scenario.workers;
        let weigh_as_one = |count| Niceness::to_weigh_as_one(count * u32::from(workers.size.cpus));
        let taken = context.setup.guest.idle_cores() * usize::from(scenario.control_planes.count);
        let free_cores = resources::cores().saturating_sub(taken);
        let limiter = BootLimiter::new(context.setup.accel, free_cores, workers.size.cpus);
        Nodes {
            context,
            is_stuck,
            booting_niceness: weigh_as_one(limiter.at_once(workers.count)),
            booted_niceness: weigh_as_one(workers.count.into()),
            limiter,
            has_operators: scenario.stack != Stack::BuiltIn,
            state: Mutex::new(State {
                sizes,
                ..State::default()
            }),
        }
    }

    /// Changes a node's hardware from its next power-on.
    pub fn resize(&self, node: NodeId, change: impl FnOnce(&mut MachineSize)) {
        self.state().sizes.get_mut(&node).map(change);
    }

    /// A worker that has to wait for its turn gets its power later, in the background.
    #[instrument(name = "node", parent = &self.context.span, skip_all, fields(name = %asked.id))]
    pub async fn power_on(&self, asked: NodeSpec, memory: Memory) -> Result<()> {
        let spec = self.as_told(&asked);
        let (context, limiter, node) = (self.context.clone(), self.limiter.clone(), spec.id);
        let (size, is_stuck, niceness) = (self.size(node)?, self.is_stuck, self.booted_niceness);
        let handle = self.launch(&spec, memory, None).await?;
        let Handle { vm, os, .. } = handle.clone();
        self.impair_new_disk(node, &vm).await?;
        let powered = self.keep(asked, spec.join.clone(), handle);
        let permit = limiter.try_take(node);
        context.journal.record(match permit {
            Some(_) => powered_on(&spec, size),
            None => Event::Queued { node },
        });
        let boot = async move {
            let permit = match permit {
                Some(permit) => permit,
                None => {
                    let permit = limiter.take().await;
                    context.journal.record(powered_on(&spec, size));
                    permit
                }
            };
            vm.resume().await.context(node)?;
            info!(cpus = size.cpus, memory = %size.memory, disk = %size.disk, "powered on");
            let attend = || os.attend_boot();
            let observer = NodeObserver::new(&context, node);
            let turn = async {
                permit.hold(node, &context.journal, is_stuck).await;
                if node.role == Role::Worker {
                    vm.lower_priority(niceness);
                }
                Ok(())
            };
            tokio::try_join!(turn, observer.follow(&context.network, &vm, attend)).map(drop)
        };
        self.while_powered(powered, boot);
        Ok(())
    }

    /// Powers on each of the scenario's workers, for the cluster that `join` leads to.
    pub async fn power_on_workers(&self, workers: &Workers, join: &Join) -> Result<()> {
        for node in workers.ids() {
            self.power_on(plan::worker(node, workers, join), Memory::Anonymous)
                .await?;
        }
        Ok(())
    }

    /// Loads a node from a snapshot, and leaves it paused.
    #[instrument(name = "node", parent = &self.context.span, skip_all, fields(name = %spec.id))]
    pub async fn restore(
        &self,
        spec: NodeSpec,
        memory: Memory,
        snapshot_dir: PathBuf,
    ) -> Result<()> {
        let handle = self.launch(&spec, memory, Some(snapshot_dir)).await?;
        let (context, Handle { node, vm, os }) = (self.context.clone(), handle.clone());
        context.journal.record(Event::Restored {
            node,
            token_id: spec.join.token.id().to_owned(),
            setting: Some(boot_config(&spec, self.size(node)?)),
        });
        let join = spec.join.clone();
        self.while_powered(self.keep(spec, join, handle), async move {
            context
                .journal
                .until(|seen| (seen.boot_count(node) > 0).then_some(()))
                .await;
            (NodeObserver::new(&context, node).follow(&context.network, &vm, || os.attend_boot()))
                .await
        });
        Ok(())
    }

    /// Cuts a node's power; its disk stays. Returns how it was configured, if it was on.
    #[instrument(name = "node", parent = &self.context.span, skip_all, fields(name = %node))]
    pub async fn power_off(&self, node: NodeId) -> Option<NodeSpec> {
        let running = {
            let mut state = self.state();
            let running = state.running.remove(&node)?;
            state.spent_cpu += running.handle.vm.cpu();
            running
        };
        drop(running.powered);
        info!("powering off");
        self.context.journal.record(Event::PoweredOff { node });
        running.handle.vm.power_off().await;
        Some(running.spec)
    }

    /// Boots a node again, if it is on, with the hardware that it is now to have.
    pub async fn power_cycle(&self, node: NodeId) -> Result<()> {
        let has_data =
            |seen: &Timeline| seen.is_past(node, Stage::StorageReady) && !seen.has_panicked(node);
        if let Some(handle) = self.handle(node)
            && self.context.journal.read(has_data)
        {
            // An image that was unpacked a moment ago would be left half written. A node that
            // cannot save it loses its power all the same.
            drop(tokio::time::timeout(FLUSH_LIMIT, handle.os.flush_disk()).await);
        }
        match self.power_off(node).await {
            Some(spec) => self.power_on(spec, Memory::Anonymous).await,
            None => Ok(()),
        }
    }

    /// Gives a node a new configuration, if it is on.
    pub async fn reconfigure(&self, spec: NodeSpec) -> Result<()> {
        let Some(handle) = self.handle(spec.id) else {
            return Ok(());
        };
        self.context
            .setup
            .guest
            .write_config(&self.machine(&spec)?)
            .await?;
        if let Some(running) = self.state().running.get_mut(&spec.id) {
            running.spec = spec;
        }
        handle.os.reconfigure().await
    }

    /// Powers a node off and throws its disk away, so that its next boot is a new machine's.
    pub async fn destroy(&self, node: NodeId) -> Result<()> {
        let journal = &self.context.journal;
        journal.read(|now| {
            if !now.is_past(node, Stage::Registered) {
                journal.mark(now, [node]);
            }
        });
        journal.record(Event::Destroyed { node });
        self.power_off(node).await;
        Ok(fs::remove_dir_all(
            self.context.scratch.join(node.to_string()),
        )?)
    }

    /// Fails if the host has stopped a VM, so that what was seen of its node means nothing.
    pub async fn check(&self) -> Result<()> {
        let running = self.running().into_iter();
        let checks = running.map(|it| async move { it.vm.check().await.context(it.node) });
        try_join_all(checks).await.map(drop)
    }

    pub fn running(&self) -> Vec<Handle> {
        let state = self.state();
        state.running.values().map(|it| it.handle.clone()).collect()
    }

    /// `None` unless the node is on.
    pub fn handle(&self, node: NodeId) -> Option<Handle> {
        Some(self.state().running.get(&node)?.handle.clone())
    }

    /// The host's CPU time that all VMs have used so far.
    pub fn cpu(&self) -> Duration {
        self.running_cpu() + self.state().spent_cpu
    }

    /// Of those that are on.
    pub fn running_cpu(&self) -> Duration {
        self.running().iter().map(|it| it.vm.cpu()).sum()
    }

    /// A power cut may come before QEMU has answered, which is then no error.
    fn while_powered(
        &self,
        powered: CancellationToken,
        task: impl Future<Output = Result<()>> + Send + 'static,
    ) {
        let task = async move {
            tokio::select! {
                biased;
                () = powered.cancelled() => Ok(()),
                ended = task => ended,
            }
        };
        self.context.spawn(task.in_current_span());
    }

    /// The token is cancelled when the node loses power.
    fn keep(&self, spec: NodeSpec, join: Join, handle: Handle) -> CancellationToken {
        let powered = CancellationToken::new();
        self.state().running.insert(
            spec.id,
            Running {
                handle,
                spec,
                join,
                powered: powered.clone().drop_guard(),
            },
        );
        powered
    }

    pub fn size(&self, node: NodeId) -> Result<MachineSize> {
        let size = self.state().sizes.get(&node).copied();
        size.context("the scenario has no such machine")
    }

    fn state(&self) -> MutexGuard<'_, State> {
        muster_core::lock(&self.state)
    }
}

fn powered_on(spec: &NodeSpec, size: MachineSize) -> Event {
    Event::PoweredOn {
        node: spec.id,
        cluster: spec.join.cluster,
        token_id: spec.join.token.id().to_owned(),
        unix_s: unix_s(),
        setting: Some(boot_config(spec, size)),
    }
}

fn boot_config(spec: &NodeSpec, size: MachineSize) -> BootConfig {
    BootConfig {
        size,
        endpoint: spec.join.server.clone(),
        address: spec.join.address,
    }
}
