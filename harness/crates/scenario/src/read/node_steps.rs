//! From a raw step that acts on one node to its action.

use std::time::Duration;

use muster_core::{NodeId, Role, unknown_word};
use serde_saphyr::{Location, Spanned};

use super::{steps::worker, versions};
use crate::{
    Drain, Reset, Scenario, Upgrade,
    error::{Checked, Problem},
    model::group_name,
    raw::{self, Field, NameOr, form, optional},
};

pub fn drain(
    raw: Spanned<NameOr<form::Worker, raw::Drain>>,
    scenario: &Scenario,
) -> Checked<Drain> {
    let keys = match raw.value {
        NameOr::Name(name, _) => return worker(&name, raw.referenced, scenario).map(Drain::of),
        NameOr::Keys(keys) => keys,
    };
    let usual = Drain::of(worker(
        keys.node.as_str(),
        keys.node.0.referenced,
        scenario,
    )?);
    Ok(Drain {
        within: within(keys.within, usual.within)?,
        outcome: optional(&keys.outcome)?.unwrap_or(usual.outcome),
        ..usual
    })
}

pub fn reset(
    raw: Spanned<NameOr<form::OneNode, raw::Reset>>,
    scenario: &Scenario,
) -> Checked<Reset> {
    let reset = match raw.value {
        NameOr::Name(name, _) => Reset::of(node(&name, raw.referenced, scenario)?),
        NameOr::Keys(keys) => {
            let usual = Reset::of(node(keys.node.as_str(), keys.node.0.referenced, scenario)?);
            Reset {
                is_graceful: keys.graceful.unwrap_or(usual.is_graceful),
                within: within(keys.within, usual.within)?,
                ..usual
            }
        }
    };
    let why_not = match reset.node.role {
        Role::ControlPlane if scenario.control_planes.count == 1 => {
            "the only control plane would take the cluster with it; set `controlPlanes.count`"
        }
        Role::ControlPlane if !reset.is_graceful => {
            "a control plane can join again only if it has left etcd, so its reset must be graceful"
        }
        Role::ControlPlane if reset.node.number == 1 && !scenario.control_planes.vip => {
            "this node's address is the cluster's endpoint, by which it would have to find the others; set `controlPlanes.vip`"
        }
        _ => return Ok(reset),
    };
    Err(Problem::at(raw.referenced, why_not))
}

pub fn upgrade(
    raw: Spanned<NameOr<form::OneNode, raw::Upgrade>>,
    scenario: &Scenario,
) -> Checked<Upgrade> {
    let upgrade = match raw.value {
        NameOr::Name(name, _) => Upgrade::of(node(&name, raw.referenced, scenario)?),
        NameOr::Keys(keys) => {
            let usual = Upgrade::of(node(keys.node.as_str(), keys.node.0.referenced, scenario)?);
            Upgrade {
                to: keys.to.map(versions::talos).transpose()?,
                within: within(keys.within, usual.within)?,
                ..usual
            }
        }
    };
    let role = upgrade.node.role;
    if role == Role::ControlPlane && scenario.control_planes.count == 2 {
        return Err(Problem::at(
            raw.referenced,
            "Talos refuses to upgrade one of two control planes, as etcd would lose its quorum",
        ));
    }
    match scenario.iso_of(role) {
        Some(_) => Ok(upgrade),
        None => Err(Problem::at(
            raw.referenced,
            format!(
                "only an installed system can be upgraded; set `{}.boot` to iso",
                group_name(role)
            ),
        )),
    }
}

fn within(text: Option<Field<form::Duration>>, usual: Duration) -> Checked<Duration> {
    text.map_or(Ok(usual), |it| it.duration("within"))
}

fn node(name: &str, at: Location, scenario: &Scenario) -> Checked<NodeId> {
    let nodes = || scenario.machines().map(|(node, _)| node);
    let names: Vec<_> = nodes().map(|it| it.to_string()).collect();
    let found = nodes().find(|it| it.to_string() == name);
    found.ok_or_else(|| Problem::at(at, unknown_word("node", name, &names)))
}
