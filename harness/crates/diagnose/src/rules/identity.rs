//! Causes in who a node is: its name, its address, and its cloud's word for it.

use muster_core::{Cause, Lapse, Stage};

use crate::{
    case::{Case, Explanation},
    evidence::{Source, evidence},
};

pub fn address_taken(case: &Case) -> Option<Explanation> {
    let (other, address) = case.boot?.taken_address?;
    let is_on = case.timeline.has_machine(other) && case.timeline.lapse(other) != Some(Lapse::Off);
    let claim = evidence!(
        Source::Switch,
        "{} claims {address} by ARP, and {other} has that address",
        case.node
    );
    (is_on && case.stage > Stage::Booted).then(|| {
        // Its first stages need no answer from the network, so it may yet pass one.
        Explanation::of(Cause::NodeAddressTaken, vec![claim], false)
    })
}

pub fn name_taken(case: &Case) -> Option<Explanation> {
    let (boot, node) = (case.boot?, case.node);
    let (other, seen) = boot.taken_name?;
    let is_in_use = case.timeline.nodes.contains_key(&other);
    (is_in_use && case.stage == Stage::Registered).then(|| {
        let evidence = vec![
            evidence!(
                Source::AuditLog(boot.cluster),
                "requests from the address of {node} come as system:node:{other}"
            ),
            evidence!(
                Source::Timeline,
                "{other} is another machine, so the two write to one Node"
            ),
        ];
        Explanation::of(Cause::NodeNameTaken, evidence, seen > case.since.change)
    })
}

/// A cloud controller manager may only be late, so this is never conclusive.
pub fn cloud_taint(case: &Case) -> Option<Explanation> {
    let effect = evidence!(
        case.cluster()?,
        "only pods that tolerate it run there, until a cloud controller manager removes it"
    );
    (case.timeline.lapse(case.node) == Some(Lapse::Uninitialized))
        .then(|| Explanation::of(Cause::CloudControllerMissing, vec![effect], false))
}
