//! From a raw `inject` to its fault, as the table of faults describes it.

use muster_core::{Cluster, NodeId, Role};
use serde_saphyr::Location;

use super::steps::{nodes, refuse, worker};
use crate::{
    Addon, Effect, Fault, Injection, Scenario,
    error::{Checked, Problem},
    model::{
        fault_class::Aim,
        fault_keys::{KeyError, KeyReader},
    },
    raw::{Inject, optional},
};

pub fn step(inject: &Inject, at: Location, scenario: &Scenario) -> Checked<Injection> {
    let kind = inject.fault.get()?;
    let (class, needs) = (kind.class(), |what| needs(inject, what));
    if class.needs_vip && !scenario.control_planes.vip {
        return Err(needs("`controlPlanes: {vip: true}`"));
    }
    if class.needs_kube_proxy
        && !scenario
            .addons_of(scenario.workers.join)
            .contains(&Addon::KubeProxy)
    {
        return Err(needs(
            "kube-proxy among the add-ons of the cluster that the workers join",
        ));
    }
    if class.needs_iso && scenario.workers.iso.is_none() {
        return Err(needs("`workers: {boot: iso}`"));
    }
    if class.aim == Aim::TenantWorkersBeforeStart && scenario.workers.join != Cluster::Tenant {
        return Err(needs("workers that join the tenant"));
    }
    let mut keys = KeyReader {
        given: &|name| Some(inject.setting(name)?.as_str()),
        settings: Vec::new(),
    };
    let effect = kind.effect(&mut keys).map_err(|error| match error {
        KeyError::Missing(name) => self::needs(inject, &format!("a `{name}`")),
        KeyError::Invalid(name, why) => inject.setting(name).unwrap_or(&inject.fault).problem(why),
    })?;
    let nodes = targets(inject, class.aim, at, scenario)?;
    let fault = Fault {
        kind,
        nodes,
        effect,
        settings: keys.settings,
    };
    require_shortfall(inject, &fault, scenario)?;
    for (name, text) in inject.settings() {
        if fault.settings.iter().all(|(used, _)| *used != name) {
            refuse(text.map(|text| &text.0), name, "this fault")?;
        }
    }
    if let Some(other) = &inject.of
        && fault
            .nodes
            .contains(&worker(other.as_str(), other.0.referenced, scenario)?)
    {
        return Err(
            other.problem("the fault is aimed at this worker too; name the others in `nodes`")
        );
    }
    if !class.aim.takes_nodes() {
        refuse(
            inject.nodes.as_ref(),
            "nodes",
            "this fault, which acts on a cluster",
        )?;
    }
    let at = optional(&inject.at)?;
    if !class.aim.takes_at() {
        refuse(
            inject.at.as_ref().map(|text| &text.0),
            "at",
            "this fault, which is there from power-on",
        )?;
    }
    Ok(Injection { fault, at })
}

fn targets(inject: &Inject, aim: Aim, at: Location, scenario: &Scenario) -> Checked<Vec<NodeId>> {
    if !aim.takes_nodes() {
        return Ok(Vec::new());
    }
    let nodes = nodes(&inject.nodes, at, scenario)?;
    let is_for_workers = [Aim::WorkersBeforeStart, Aim::TenantWorkersBeforeStart].contains(&aim);
    if is_for_workers && nodes.iter().any(|node| node.role != Role::Worker) {
        return Err(needs(inject, "workers as its `nodes`"));
    }
    Ok(nodes)
}

/// An undersized node has to be smaller than a healthy one.
fn require_shortfall(inject: &Inject, fault: &Fault, scenario: &Scenario) -> Checked<()> {
    let (Effect::Memory(size) | Effect::Disk(size), Some(text)) = (&fault.effect, &inject.size)
    else {
        return Ok(());
    };
    for (node, machine) in scenario
        .machines()
        .filter(|(node, _)| fault.nodes.contains(node))
    {
        let healthy = if matches!(fault.effect, Effect::Memory(_)) {
            machine.memory
        } else {
            machine.disk
        };
        if *size >= healthy {
            return Err(text.problem(format!("{size} is no shortfall: {node} has {healthy}")));
        }
    }
    Ok(())
}

fn needs(inject: &Inject, what: &str) -> Problem {
    inject
        .fault
        .problem(format!("{} needs {what}", inject.fault.as_str()))
}
