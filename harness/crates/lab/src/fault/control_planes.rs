//! Faults of the management cluster's nodes, beyond their size.

use anyhow::anyhow;
use muster_core::Result;
use muster_scenario::ControlPlaneFault;

use super::{machines, undo::Applied};
use crate::{lab::Lab, net::address::VIP};

/// It takes effect when the control planes start.
pub fn apply(lab: &mut Lab, fault: ControlPlaneFault) -> Applied {
    lab.control_plane_faults.insert(fault);
    Applied::with_undo(async move |lab| {
        lab.control_plane_faults.remove(&fault);
        match fault {
            ControlPlaneFault::VipOnAbsentLink => reconfigure(lab).await?,
            ControlPlaneFault::StaticPodsLate => restart_kubelets(lab).await?,
            ControlPlaneFault::EtcdNotBootstrapped => lab
                .started_management()
                .iter()
                .for_each(|it| it.allow_etcd()),
        }
        Ok(())
    })
}

/// Gives the control planes, if they run, the configuration that they should have had.
async fn reconfigure(lab: &Lab) -> Result<()> {
    let running = lab.started_management().into_iter();
    for spec in running
        .flat_map(|it| it.control_planes(&lab.nodes, &lab.control_plane_faults))
        .collect::<Vec<_>>()
    {
        lab.nodes.reconfigure(spec).await?;
    }
    Ok(())
}

async fn restart_kubelets(lab: &Lab) -> Result<()> {
    let nodes = lab
        .started_management()
        .into_iter()
        .flat_map(|it| it.nodes());
    for handle in nodes
        .filter_map(|node| lab.nodes.handle(node))
        .collect::<Vec<_>>()
    {
        handle.os.restart_kubelet().await?;
    }
    Ok(())
}

pub async fn power_off_vip_holder(lab: &Lab) -> Result<Applied> {
    let management = lab.management().await?;
    management.until_endpoint_answers().await?;
    for node in management.nodes() {
        if let Some(handle) = lab.nodes.handle(node)
            && handle.os.holds(VIP).await?
        {
            lab.context
                .setup
                .progress
                .say(format!("    {node} holds the VIP"));
            management.enter_beside(node);
            return machines::cut_power(lab, node).await;
        }
    }
    Err(anyhow!("no control plane holds the VIP").into())
}
