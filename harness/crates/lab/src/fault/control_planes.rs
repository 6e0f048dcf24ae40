//! Faults of the management cluster's nodes, beyond their size.

use anyhow::{Result, bail};

use crate::{guest::NodeSpec, lab::Lab, net::address::VIP};

/// Gives the control planes, if they run, the configuration that they should have had.
pub async fn reconfigure(lab: &Lab) -> Result<()> {
    let running = lab.started_management().into_iter();
    for spec in Vec::from_iter(running.flat_map(|it| it.control_planes(lab.control_plane_faults))) {
        lab.nodes.reconfigure(spec).await?;
    }
    Ok(())
}

pub async fn restart_kubelets(lab: &Lab) -> Result<()> {
    let nodes = lab
        .started_management()
        .into_iter()
        .flat_map(|it| it.nodes());
    for handle in Vec::from_iter(nodes.filter_map(|node| lab.nodes.handle(node))) {
        handle.os.restart_kubelet().await?;
    }
    Ok(())
}

/// Returns how the node was configured.
pub async fn power_off_vip_holder(lab: &Lab) -> Result<Option<NodeSpec>> {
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
            if let Some(survivor) = management.nodes().find(|other| *other != node) {
                management.enter_by(survivor);
            }
            return Ok(lab.nodes.power_off(node).await);
        }
    }
    bail!("no control plane holds the VIP")
}
