//! Faults of a VM itself, which QEMU carries out.

use anyhow::Context;
use muster_core::{MachineSize, NodeId, Result, units::Size};
use muster_scenario::VmFault;

use super::undo::{Applied, Restart};
use crate::{lab::Lab, vm::Memory};

pub async fn apply(lab: &Lab, node: NodeId, fault: VmFault) -> Result<Applied> {
    Ok(match fault {
        VmFault::PowerCut => cut_power(lab, node).await?,
        VmFault::Reset => {
            lab.nodes.reset(node).await?;
            Applied::without_undo()
        }
        VmFault::Pause => Applied::with_undo(async move |lab| Ok(lab.nodes.resume(node).await?))
            .finished_by(async move |lab| Ok(lab.nodes.pause(node).await?)),
        VmFault::DiskSlow(rate) => {
            Applied::with_undo(async move |lab| throttle(lab, node, None).await)
                .finished_by(async move |lab| throttle(lab, node, Some(rate)).await)
        }
        VmFault::DiskIops(iops) => {
            let cap = async move |lab: &Lab, iops| {
                Ok(lab.nodes.change_disk(node, |disk| disk.iops = iops).await?)
            };
            Applied::with_undo(async move |lab| cap(lab, None).await)
                .finished_by(async move |lab| cap(lab, Some(iops)).await)
        }
        VmFault::DiskErrors => Applied::with_undo(async move |lab| repair_disk(lab, node).await)
            .finished_by(async move |lab| {
                Ok(lab
                    .nodes
                    .change_disk(node, |disk| disk.fails = true)
                    .await?)
            }),
    })
}

pub async fn cut_power(lab: &Lab, node: NodeId) -> Result<Applied> {
    let spec = lab
        .nodes
        .power_off(node)
        .await
        .with_context(|| format!("{node} has no power"))?;
    Ok(Applied::with_undo(async move |lab| {
        // The machine may have been replaced or removed.
        if lab.nodes.handle(node).is_none()
            && lab.context.journal.read(|seen| seen.has_machine(node))
        {
            lab.nodes.power_on(spec.clone(), Memory::Anonymous).await?;
        }
        Ok(())
    }))
}

/// Gives the node less of one `part` of its hardware, from its next power-on.
pub fn shrink(
    lab: &Lab,
    node: NodeId,
    part: fn(&mut MachineSize) -> &mut Size,
    size: Size,
) -> Result<Applied> {
    let healthy = *part(&mut lab.nodes.size(node)?);
    lab.nodes.resize(node, |machine| *part(machine) = size);
    let applied = Applied::with_undo(async move |lab| {
        lab.nodes.resize(node, |machine| *part(machine) = healthy);
        Ok(())
    });
    Ok(applied.then_restart(Restart::PowerCycle))
}

async fn throttle(lab: &Lab, node: NodeId, rate: Option<Size>) -> Result<()> {
    Ok(lab.nodes.change_disk(node, |disk| disk.rate = rate).await?)
}

async fn repair_disk(lab: &Lab, node: NodeId) -> Result<()> {
    // Its file system has given up, and could save nothing.
    let spec = lab.nodes.power_off(node).await;
    lab.nodes
        .change_disk(node, |disk| disk.fails = false)
        .await?;
    if let Some(spec) = spec {
        lab.nodes.power_on(spec, Memory::Anonymous).await?;
    }
    Ok(())
}
