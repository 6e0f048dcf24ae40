//! Breaks a lab on purpose, and undoes it. A fault changes the world, never the observations.

mod config_faults;
mod control_planes;
mod hosted;
mod machines;
mod permissions;
mod timing;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::Secret;
use muster_core::{Impairment, NodeId, Permission, Result};
use muster_scenario::{Fault, FaultKind, Heal, Injection, Scenario};

use crate::{guest::NodeSpec, lab::Lab, net::address::address_of, vm::Memory};
use permissions::Grant;

/// The faults that are in force.
pub struct Faults {
    scenario: Scenario,
    active: Vec<Fault>,
    /// As they were before a fault.
    tokens: Vec<Secret>,
    grants: BTreeMap<Permission, Grant>,
    powered_off: Option<NodeSpec>,
    machines: machines::Machines,
    controller_manager: Option<hosted::ControllerManager>,
}

impl Faults {
    pub fn new(scenario: &Scenario) -> Self {
        Faults {
            scenario: scenario.clone(),
            active: Vec::new(),
            tokens: Vec::new(),
            grants: BTreeMap::new(),
            powered_off: None,
            machines: machines::Machines::default(),
            controller_manager: None,
        }
    }

    pub fn in_force(&self) -> &[Fault] {
        &self.active
    }

    /// The nodes whose hardware is short or failing, on purpose.
    pub fn undersized(&self) -> BTreeSet<NodeId> {
        let is_in_hardware =
            |it: &&Fault| it.shortfall().is_some() || it.kind() == FaultKind::DiskErrors;
        let faults = self.active.iter().filter(is_in_hardware);
        faults.flat_map(Fault::nodes).copied().collect()
    }

    /// With a stage, it is injected into each node as that gets there, and a cluster as the first worker does.
    pub async fn inject(&mut self, lab: &mut Lab, injection: &Injection) -> Result<()> {
        let (fault, Some(stage)) = (&injection.fault, injection.at) else {
            return self.apply(lab, &injection.fault).await;
        };
        let mut awaited = BTreeSet::from_iter(fault.nodes().iter().copied());
        if awaited.is_empty() {
            let workers = (1..=self.scenario.workers.count).map(NodeId::worker);
            timing::next_at(&lab.context, &workers.collect(), stage).await?;
            return self.apply(lab, fault).await;
        }
        while !awaited.is_empty() {
            let node = timing::next_at(&lab.context, &awaited, stage).await?;
            awaited.remove(&node);
            self.apply(lab, &fault.aimed_at(node)).await?;
        }
        Ok(())
    }

    /// Fails for a fault of the network that has met no traffic, as the run then shows nothing of it.
    pub fn check_took_hold(&self, lab: &Lab, which: Heal) -> Result<()> {
        for fault in self.active.iter().filter(|it| is_meant(which, it)) {
            let Fault::Network { nodes, impairment } = fault else {
                continue;
            };
            let has_met = |node: &NodeId| {
                lab.context
                    .network
                    .has_acted(address_of(*node), *impairment)
            };
            if !nodes.iter().any(has_met) {
                return Err(muster_core::Error::failed(anyhow::anyhow!(
                    "{fault} never took hold: no traffic met it"
                )));
            }
        }
        Ok(())
    }

    /// Returns once the fault is in place. What its undoing needs is kept before anything changes.
    async fn apply(&mut self, lab: &mut Lab, fault: &Fault) -> Result<()> {
        if fault.lasts() {
            self.active.push(fault.clone());
        }
        let cluster = self.scenario.workers.join;
        match fault {
            Fault::BootstrapTokenMissing => {
                self.tokens = tokens::list(lab, cluster).await?;
                tokens::delete(lab, cluster, &self.tokens).await?
            }
            Fault::Token(flaw) => {
                self.tokens = tokens::list(lab, cluster).await?;
                tokens::corrupt(lab, cluster, &self.tokens, *flaw).await?
            }
            Fault::Forbidden(permission) => {
                let client = &lab.api(cluster).await?.client;
                let grant = Grant::find(client, *permission).await?;
                let grant = self.grants.entry(*permission).or_insert(grant);
                grant.revoke(client, *permission).await?
            }
            Fault::ControllerManagerDown => {
                let found =
                    hosted::ControllerManager::find(lab, &self.scenario.tenant_layout()).await?;
                self.controller_manager.insert(found).crash().await?
            }
            Fault::ApiServerKilled => {
                hosted::kill_api_server(lab, &self.scenario.tenant_layout()).await?
            }
            Fault::Misconfigured {
                nodes,
                config_fault,
            } => {
                for node in nodes {
                    let change = config_faults::make(lab, config_fault.clone())?;
                    lab.nodes.misconfigure(*node, config_fault.clone(), change);
                }
            }
            Fault::Machine { nodes, vm_fault } => {
                for node in nodes {
                    self.machines.apply(&lab.nodes, *node, *vm_fault).await?;
                }
            }
            Fault::EtcdNotBootstrapped => lab.control_plane_faults.etcd_not_bootstrapped = true,
            Fault::Network { nodes, impairment } => {
                for node in nodes {
                    lab.context.network.impair(address_of(*node), *impairment);
                }
            }
            Fault::VipWrongInterface => lab.control_plane_faults.vip_on_absent_link = true,
            Fault::StaticPodsNotStarted => lab.control_plane_faults.static_pods_late = true,
            Fault::VipHolderOff => {
                self.powered_off = control_planes::power_off_vip_holder(lab).await?
            }
            Fault::UndersizedMemory { nodes, size } => {
                nodes
                    .iter()
                    .for_each(|node| lab.nodes.resize(*node, |machine| machine.memory = *size));
            }
            Fault::UndersizedDisk { nodes, size } => {
                nodes
                    .iter()
                    .for_each(|node| lab.nodes.resize(*node, |machine| machine.disk = *size));
            }
        }
        Ok(())
    }

    /// If it fails, the faults stay in force with all that their undoing needs, for another try.
    pub async fn heal(&mut self, lab: &mut Lab, which: Heal) -> Result<()> {
        let (mut rebooted, mut replaced) = (BTreeSet::<NodeId>::new(), BTreeSet::new());
        let meant = self.active.iter().filter(|it| is_meant(which, it));
        for fault in Vec::from_iter(meant.cloned()) {
            self.undo(lab, &fault).await?;
            match &fault {
                Fault::Misconfigured { nodes, .. } => replaced.extend(nodes),
                // A node asks for the time as it boots, and after that seldom or never.
                Fault::Network {
                    nodes,
                    impairment: Impairment::ClockSkew(_),
                }
                | Fault::UndersizedMemory { nodes, .. }
                | Fault::UndersizedDisk { nodes, .. } => rebooted.extend(nodes),
                _ => {}
            }
        }
        for node in rebooted.difference(&replaced) {
            lab.nodes.power_cycle(*node).await?;
        }
        for node in replaced {
            lab.nodes.replace(node).await?;
        }
        self.active.retain(|it| !is_meant(which, it));
        Ok(())
    }

    async fn undo(&mut self, lab: &mut Lab, fault: &Fault) -> anyhow::Result<()> {
        let cluster = self.scenario.workers.join;
        match fault {
            Fault::BootstrapTokenMissing => tokens::restore(lab, cluster, &self.tokens).await,
            Fault::Token(_) => {
                // Or a key that the fault added would stay.
                tokens::delete(lab, cluster, &self.tokens).await?;
                tokens::restore(lab, cluster, &self.tokens).await
            }
            Fault::Forbidden(permission) => {
                if let Some(grant) = self.grants.get(permission) {
                    grant
                        .restore(&lab.api(cluster).await?.client, *permission)
                        .await
                        .map_err(|it| it.source)?;
                }
                self.grants.remove(permission);
                Ok(())
            }
            Fault::ControllerManagerDown => match &self.controller_manager {
                Some(crashing) => crashing.restore().await,
                None => Ok(()),
            },
            Fault::ApiServerKilled => Ok(()),
            Fault::Misconfigured {
                nodes,
                config_fault,
            } => {
                for node in nodes {
                    lab.nodes.correct(*node, config_fault.clone());
                }
                Ok(())
            }
            Fault::Machine { nodes, vm_fault } => {
                for node in nodes {
                    self.machines.undo(&lab.nodes, *node, *vm_fault).await?;
                }
                Ok(())
            }
            Fault::EtcdNotBootstrapped => {
                lab.control_plane_faults.etcd_not_bootstrapped = false;
                lab.started_management()
                    .iter()
                    .for_each(|it| it.allow_etcd());
                Ok(())
            }
            Fault::Network { nodes, impairment } => {
                nodes
                    .iter()
                    .for_each(|node| lab.context.network.repair(address_of(*node), *impairment));
                Ok(())
            }
            Fault::UndersizedMemory { nodes, .. } | Fault::UndersizedDisk { nodes, .. } => {
                for (node, healthy) in self
                    .scenario
                    .machines()
                    .filter(|(node, _)| nodes.contains(node))
                {
                    lab.nodes.resize(node, |machine| match fault {
                        Fault::UndersizedDisk { .. } => machine.disk = healthy.disk,
                        _ => machine.memory = healthy.memory,
                    });
                }
                Ok(())
            }
            Fault::VipWrongInterface => {
                lab.control_plane_faults.vip_on_absent_link = false;
                control_planes::reconfigure(lab).await
            }
            Fault::StaticPodsNotStarted => {
                lab.control_plane_faults.static_pods_late = false;
                control_planes::restart_kubelets(lab).await
            }
            Fault::VipHolderOff => match self.powered_off.take() {
                Some(spec) => lab.nodes.power_on(spec, Memory::Anonymous).await,
                None => Ok(()),
            },
        }
    }
}

fn is_meant(which: Heal, fault: &Fault) -> bool {
    which == Heal::All || which == Heal::Only(fault.kind())
}
