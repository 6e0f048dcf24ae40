//! Faults of a VM itself, which QEMU carries out.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use crate::{guest::NodeSpec, lab::Nodes, scenario::Mishap, terms::NodeId, vm::Memory};

#[derive(Default)]
pub struct Machines {
    /// How each node that lost its power was configured.
    powered_off: BTreeMap<NodeId, NodeSpec>,
}

impl Machines {
    pub async fn strike(&mut self, nodes: &Nodes, node: NodeId, mishap: Mishap) -> Result<()> {
        match mishap {
            Mishap::PowerCut => {
                let spec = nodes.power_off(node).await;
                self.powered_off
                    .insert(node, spec.with_context(|| format!("{node} has no power"))?);
                Ok(())
            }
            Mishap::Reset => nodes.reset(node).await,
            Mishap::Pause => nodes.pause(node).await,
            Mishap::DiskSlow(rate) => nodes.change_disk(node, |disk| disk.rate = Some(rate)).await,
            Mishap::DiskErrors => nodes.change_disk(node, |disk| disk.fails = true).await,
        }
    }

    pub async fn undo(&mut self, nodes: &Nodes, node: NodeId, mishap: Mishap) -> Result<()> {
        match (mishap, nodes.handle(node)) {
            (Mishap::PowerCut, None) => match self.powered_off.remove(&node) {
                Some(spec) => nodes.power_on(spec, Memory::Anonymous).await,
                None => Ok(()),
            },
            (Mishap::Pause, _) => nodes.resume(node).await,
            (Mishap::DiskSlow(_), _) => nodes.change_disk(node, |disk| disk.rate = None).await,
            (Mishap::DiskErrors, _) => {
                // Its file system has given up, and could save nothing.
                let spec = nodes.power_off(node).await;
                nodes.change_disk(node, |disk| disk.fails = false).await?;
                match spec {
                    Some(spec) => nodes.power_on(spec, Memory::Anonymous).await,
                    None => Ok(()),
                }
            }
            // A pool has replaced the machine, or removed it.
            (Mishap::PowerCut | Mishap::Reset, _) => Ok(()),
        }
    }
}
