//! Faults of a VM itself, which QEMU carries out.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use muster_core::NodeId;
use muster_scenario::VmFault;

use crate::{guest::NodeSpec, nodes::Nodes, vm::Memory};

#[derive(Default)]
pub struct Machines {
    /// How each node that lost its power was configured.
    powered_off: BTreeMap<NodeId, NodeSpec>,
}

impl Machines {
    pub async fn apply(&mut self, nodes: &Nodes, node: NodeId, vm_fault: VmFault) -> Result<()> {
        match vm_fault {
            VmFault::PowerCut => {
                let spec = nodes.power_off(node).await;
                self.powered_off
                    .insert(node, spec.with_context(|| format!("{node} has no power"))?);
                Ok(())
            }
            VmFault::Reset => nodes.reset(node).await,
            VmFault::Pause => nodes.pause(node).await,
            VmFault::DiskSlow(rate) => nodes.change_disk(node, |disk| disk.rate = Some(rate)).await,
            VmFault::DiskErrors => nodes.change_disk(node, |disk| disk.fails = true).await,
        }
    }

    pub async fn undo(&mut self, nodes: &Nodes, node: NodeId, vm_fault: VmFault) -> Result<()> {
        match (vm_fault, nodes.handle(node)) {
            (VmFault::PowerCut, None) => match self.powered_off.remove(&node) {
                Some(spec) => nodes.power_on(spec, Memory::Anonymous).await,
                None => Ok(()),
            },
            (VmFault::Pause, _) => nodes.resume(node).await,
            (VmFault::DiskSlow(_), _) => nodes.change_disk(node, |disk| disk.rate = None).await,
            (VmFault::DiskErrors, _) => {
                // Its file system has given up, and could save nothing.
                let spec = nodes.power_off(node).await;
                nodes.change_disk(node, |disk| disk.fails = false).await?;
                match spec {
                    Some(spec) => nodes.power_on(spec, Memory::Anonymous).await,
                    None => Ok(()),
                }
            }
            // A pool has replaced the machine, or removed it.
            (VmFault::PowerCut | VmFault::Reset, _) => Ok(()),
        }
    }
}
