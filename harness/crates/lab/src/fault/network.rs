//! Faults of a node's link, and of the gateway's services to it.

use muster_core::{Impairment, NodeId};

use super::undo::{Applied, Restart};
use crate::{lab::Lab, net::address::address_of};

pub fn apply(lab: &Lab, node: NodeId, impairment: Impairment) -> Applied {
    lab.context.network.impair(address_of(node), impairment);
    let applied = Applied::with_undo(async move |lab| {
        lab.context.network.repair(address_of(node), impairment);
        Ok(())
    });
    // A node asks for the time and for its address as it boots, and after that seldom or never.
    if matches!(
        impairment,
        Impairment::ClockSkew(_) | Impairment::AddressOf(_)
    ) {
        return applied.then_restart(Restart::PowerCycle);
    }
    applied
}
