//! Breaks a lab on purpose, and undoes it. A fault changes the world, never the observations.

mod control_planes;
mod tokens;

use std::collections::BTreeSet;

use anyhow::Result;
use k8s_openapi::api::core::v1::Secret;

use crate::{
    guest::NodeSpec,
    lab::Lab,
    scenario::{Fault, Heal, Scenario},
    terms::NodeId,
    vm::Memory,
};

/// The faults that are in force.
pub struct Faults<'a> {
    scenario: &'a Scenario,
    active: Vec<Fault>,
    deleted_tokens: Vec<Secret>,
    powered_off: Option<NodeSpec>,
}

impl<'a> Faults<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        Faults {
            scenario,
            active: Vec::new(),
            deleted_tokens: Vec::new(),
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

    /// Returns once the fault has taken hold.
    pub async fn inject(&mut self, lab: &mut Lab, fault: &Fault) -> Result<()> {
        self.active.push(fault.clone());
        match fault {
            Fault::BootstrapTokenMissing => {
                self.deleted_tokens = tokens::delete(lab, self.scenario.workers.join).await?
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
        let mut resized = BTreeSet::new();
        for fault in self.active.extract_if(.., is_meant).collect::<Vec<_>>() {
            self.undo(lab, &fault).await?;
            resized.extend(
                fault
                    .shortfall()
                    .into_iter()
                    .flat_map(|(nodes, _)| nodes.to_vec()),
            );
        }
        for node in resized {
            lab.nodes.power_cycle(node).await?;
        }
        Ok(())
    }

    async fn undo(&mut self, lab: &mut Lab, fault: &Fault) -> Result<()> {
        match fault {
            Fault::BootstrapTokenMissing => {
                let deleted = std::mem::take(&mut self.deleted_tokens);
                tokens::restore(lab, self.scenario.workers.join, deleted).await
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
