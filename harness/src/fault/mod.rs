//! Breaks a lab on purpose, and undoes it. A fault changes the world, never the observations.

mod control_planes;
mod directions;
mod permissions;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use k8s_openapi::api::core::v1::Secret;
use permissions::Grant;

use crate::{
    guest::{NodeSpec, address_of},
    lab::Lab,
    scenario::{Fault, Heal, Scenario},
    terms::{NodeId, Permission},
    vm::Memory,
};

/// The faults that are in force.
pub struct Faults<'a> {
    scenario: &'a Scenario,
    active: Vec<Fault>,
    /// As they were before a fault.
    tokens: Vec<Secret>,
    grants: BTreeMap<Permission, Grant>,
    powered_off: Option<NodeSpec>,
}

impl<'a> Faults<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        Faults {
            scenario,
            active: Vec::new(),
            tokens: Vec::new(),
            grants: BTreeMap::new(),
            powered_off: None,
        }
    }

    /// The nodes that have less than they need, on purpose.
    pub fn undersized(&self) -> BTreeSet<NodeId> {
        self.active
            .iter()
            .filter_map(Fault::shortfall)
            .flat_map(|(nodes, _)| nodes)
            .copied()
            .collect()
    }

    /// Returns once the fault has taken hold. What its undoing needs is kept before anything changes.
    pub async fn inject(&mut self, lab: &mut Lab, fault: &Fault) -> Result<()> {
        self.active.push(fault.clone());
        let cluster = self.scenario.workers.join;
        match fault {
            Fault::BootstrapTokenMissing => {
                self.tokens = tokens::list(lab, cluster).await?;
                tokens::delete(lab, cluster, &self.tokens).await?
            }
            Fault::Token(flaw) => {
                self.tokens = tokens::list(lab, cluster).await?;
                tokens::spoil(lab, cluster, &self.tokens, *flaw).await?
            }
            Fault::Forbidden(permission) => {
                let client = &lab.api(cluster).await?.client;
                let grant = Grant::find(client, *permission).await?;
                let grant = self.grants.entry(*permission).or_insert(grant);
                grant.revoke(client, *permission).await?
            }
            Fault::Misdirected { nodes, mistake } => {
                for node in nodes {
                    lab.nodes
                        .misdirect(*node, *mistake, directions::misdirection(lab, *mistake)?);
                }
            }
            Fault::Network { nodes, impairment } => {
                for node in nodes {
                    lab.site.network.impair(address_of(*node), *impairment);
                }
            }
            Fault::VipWrongInterface => lab.flaws.vip_on_absent_link = true,
            Fault::StaticPodsNotStarted => lab.flaws.static_pods_late = true,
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

    pub async fn heal(&mut self, lab: &mut Lab, which: Heal) -> Result<()> {
        let is_meant = |fault: &mut Fault| which == Heal::All || which == Heal::Only(fault.kind());
        let (mut resized, mut redirected) = (BTreeSet::new(), BTreeSet::new());
        for fault in self.active.extract_if(.., is_meant).collect::<Vec<_>>() {
            self.undo(lab, &fault).await?;
            match &fault {
                Fault::Misdirected { nodes, .. } => redirected.extend(nodes.iter().copied()),
                _ => resized.extend(
                    fault
                        .shortfall()
                        .iter()
                        .flat_map(|(nodes, _)| nodes.iter().copied()),
                ),
            }
        }
        for node in resized.difference(&redirected) {
            lab.nodes.power_cycle(*node).await?;
        }
        for node in redirected {
            lab.nodes.replace(node).await?;
        }
        Ok(())
    }

    async fn undo(&mut self, lab: &mut Lab, fault: &Fault) -> Result<()> {
        let cluster = self.scenario.workers.join;
        match fault {
            Fault::BootstrapTokenMissing => {
                tokens::restore(lab, cluster, std::mem::take(&mut self.tokens)).await
            }
            Fault::Token(_) => {
                // Or a key that the fault added would stay.
                tokens::delete(lab, cluster, &self.tokens).await?;
                tokens::restore(lab, cluster, std::mem::take(&mut self.tokens)).await
            }
            Fault::Forbidden(permission) => match self.grants.remove(permission) {
                Some(grant) => {
                    grant
                        .restore(&lab.api(cluster).await?.client, *permission)
                        .await
                }
                None => Ok(()),
            },
            Fault::Misdirected { nodes, mistake } => {
                nodes
                    .iter()
                    .for_each(|node| lab.nodes.redirect(*node, *mistake));
                Ok(())
            }
            Fault::Network { nodes, impairment } => {
                nodes
                    .iter()
                    .for_each(|node| lab.site.network.mend(address_of(*node), *impairment));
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
                lab.flaws.vip_on_absent_link = false;
                control_planes::reconfigure(lab).await
            }
            Fault::StaticPodsNotStarted => {
                lab.flaws.static_pods_late = false;
                control_planes::restart_kubelets(lab).await
            }
            Fault::VipHolderOff => match self.powered_off.take() {
                Some(spec) => lab.nodes.power_on(spec, Memory::Anonymous).await,
                None => Ok(()),
            },
        }
    }
}
