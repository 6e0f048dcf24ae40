//! Plays the steps through on paper, so that an impossible order is refused before a VM boots.

use std::collections::BTreeSet;

use muster_core::{Cluster, NodeId, Role};

use super::helm;
use crate::{
    Action, Exec, Fault, Group, Heal, Helm, Injection, Objects, Origin, Outcome, Reset, Scenario,
    Stack, Target, Upgrade, model::fault_class::Aim,
};

const NO_POOL: &str =
    "only the built-in tenant and the stack `cozystack` have a worker pool and a scaler";

/// What is running, and what is broken, between two steps.
#[derive(Clone)]
pub struct Progress {
    started: BTreeSet<Group>,
    faults: Vec<Fault>,
    removed: BTreeSet<NodeId>,
    joined: Cluster,
    from: Origin,
    has_workers: bool,
    has_pool: bool,
    has_scaler: bool,
    /// Whether a `helm` step has installed or upgraded the tenant.
    has_run_helm: bool,
}

impl Progress {
    pub fn before_steps(scenario: &Scenario) -> Self {
        let started = match scenario.from {
            Origin::Nothing => BTreeSet::new(),
            Origin::Management => [Group::ControlPlanes].into(),
            Origin::Tenant => [Group::ControlPlanes, Group::Tenant].into(),
        };
        Self {
            started,
            faults: Vec::new(),
            removed: BTreeSet::new(),
            joined: scenario.workers.join,
            from: scenario.from,
            has_workers: scenario.workers.count > 0,
            has_pool: scenario.has_pool(),
            has_run_helm: false,
            has_scaler: scenario.stack == Stack::Cozystack
                || (scenario.has_pool() && helm::has_scaler(&scenario.tenant_values)),
        }
    }

    pub fn take(&mut self, action: &Action) -> Result<(), String> {
        match action {
            Action::Start(group) => self.start(*group),
            Action::Inject(fault) => self.inject(fault),
            Action::Heal(heal) => self.heal(*heal),
            Action::Apply(apply) => {
                let sources = apply.secrets.values().map(|it| it.cluster);
                sources
                    .chain([apply.cluster])
                    .try_for_each(|it| self.need(it))
            }
            Action::Delete { cluster, .. } | Action::Exec(Exec { cluster, .. }) => {
                self.need(*cluster)
            }
            Action::Wait(_) => Ok(()),
            Action::Drain(drain) => self.need_present(&[drain.node]),
            Action::Reset(Reset { node, .. }) | Action::Upgrade(Upgrade { node, .. }) => {
                self.need_present(&[*node])
            }
            Action::Remove(node) => {
                self.need_present(&[*node])?;
                self.removed.insert(*node);
                Ok(())
            }
            Action::Helm(step) => self.helm(step),
            Action::Restart(_) if !self.has_pool => Err(NO_POOL.into()),
            Action::Restart(_) if self.has_scaler => self.need(Cluster::Tenant),
            Action::Restart(_) => {
                Err("there is no scaler: the chart value workers.scaler.maxReplicas adds it".into())
            }
            Action::Expect(expect) => match &expect.outcome {
                Outcome::PodRunning { cluster, .. }
                | Outcome::Objects(Objects { cluster, .. })
                | Outcome::Answers(cluster)
                | Outcome::Silent(cluster) => self.need(*cluster),
                Outcome::Pool(_) if !self.has_pool => Err(NO_POOL.into()),
                Outcome::Pool(_) => self.need(Cluster::Tenant),
                Outcome::Reach { nodes, .. } | Outcome::Between { nodes, .. } => {
                    self.need_present(nodes)
                }
                Outcome::Stuck(stuck) => self.need_possible(&stuck.nodes),
            },
        }
    }

    /// A scaler may start a worker at any time.
    fn need_possible(&self, nodes: &[NodeId]) -> Result<(), String> {
        let is_scaled = |node: &&NodeId| self.has_scaler && node.role == Role::Worker;
        self.need_started(
            &nodes
                .iter()
                .filter(|it| !is_scaled(it))
                .copied()
                .collect::<Vec<_>>(),
        )
    }

    fn need_present(&self, nodes: &[NodeId]) -> Result<(), String> {
        match nodes
            .iter()
            .find(|it| self.removed.contains(it) && !self.has_scaler)
        {
            Some(node) => Err(format!(
                "{node} has been removed; name the workers that are left"
            )),
            None => self.need_possible(nodes),
        }
    }

    fn helm(&mut self, step: &Helm) -> Result<(), String> {
        if let Target::Other(other) = &step.target {
            return self.need(other.cluster);
        }
        self.need(Cluster::Management)?;
        self.started.insert(Group::Tenant);
        self.has_run_helm = true;
        if self.has_pool {
            self.has_scaler |= helm::has_scaler(&step.values);

            if step.replicas().is_some_and(|replicas| replicas > 0) {
                self.started.insert(Group::Workers);
                self.removed.clear();
            }
        }
        Ok(())
    }

    fn start(&mut self, group: Group) -> Result<(), String> {
        match group {
            Group::ControlPlanes => {}
            Group::Tenant => self.need(Cluster::Management)?,
            Group::Workers if self.has_workers => self.need(self.joined)?,
            Group::Workers => return Err("there are no workers to start: their count is 0".into()),
        }
        if self.started.insert(group) {
            return Ok(());
        }
        Err(format!(
            "`{group}` has already started{}",
            self.origin_hint(group)
        ))
    }

    fn inject(&mut self, injection: &Injection) -> Result<(), String> {
        let fault = &injection.fault;
        self.check_timing(injection)?;
        for other in self.faults.iter().filter(|it| it.clashes_with(fault)) {
            let in_force = format!("{} is already in force", other.kind);
            match other.nodes.iter().find(|it| fault.nodes.contains(it)) {
                Some(node) => return Err(format!("{in_force} on {node}")),
                None if fault.nodes.is_empty() => return Err(in_force),
                None => {}
            }
        }
        if fault.lasts() {
            self.faults.push(fault.clone());
        }
        Ok(())
    }

    fn check_timing(&self, Injection { fault, at }: &Injection) -> Result<(), String> {
        let too_late = |what: &str, group| {
            Err(format!(
                "{} must be injected before {what}{}",
                fault.kind,
                self.origin_hint(group)
            ))
        };
        match fault.class().aim {
            Aim::JoinedCluster => self.need(self.joined)?,
            Aim::RunningTenant => self.need(Cluster::Tenant)?,
            Aim::RunningManagement => self.need(Cluster::Management)?,
            Aim::ControlPlanesBeforeStart => {
                if self.started.contains(&Group::ControlPlanes) {
                    return too_late("the control planes start", Group::ControlPlanes);
                }
            }
            Aim::NodesBeforeStart | Aim::WorkersBeforeStart | Aim::TenantWorkersBeforeStart => {
                if let Some(node) = fault.nodes.iter().find(|node| self.is_started(node)) {
                    return too_late(&format!("{node} starts"), group_of(node));
                }
            }
            Aim::StartedNodes => self.need_started(&fault.nodes)?,
            Aim::AnyNodes => {}
        }
        // A fault of a cluster waits for the first worker.
        match (at, &fault.nodes[..]) {
            (None, _) => Ok(()),
            (Some(_), []) => self.need_started(&[NodeId::worker(1)]),
            (Some(_), nodes) => self.need_started(nodes),
        }
    }

    fn need_started(&self, nodes: &[NodeId]) -> Result<(), String> {
        match nodes.iter().find(|node| !self.is_started(node)) {
            Some(node) if node.role == Role::Worker && self.has_pool && self.has_run_helm => {
                Err(format!(
                    "{}, or set `workers.replicas` in the values of a `helm` step that is to wait for it",
                    not_started(&node.to_string(), Group::Workers)
                ))
            }
            Some(node) => Err(not_started(&node.to_string(), group_of(node))),
            None => Ok(()),
        }
    }

    fn heal(&mut self, heal: Heal) -> Result<(), String> {
        let before = self.faults.len();
        self.faults.retain(|fault| !heal.covers(fault.kind));
        match heal {
            _ if self.faults.len() < before => Ok(()),
            Heal::All => Err("nothing to heal: no fault is in force here".into()),
            Heal::Only(kind) => Err(format!("nothing to heal: {kind} is not in force here")),
        }
    }

    fn need(&self, cluster: Cluster) -> Result<(), String> {
        let group = match cluster {
            Cluster::Management => Group::ControlPlanes,
            Cluster::Tenant => Group::Tenant,
        };
        if self.started.contains(&group) {
            return Ok(());
        }
        Err(not_started(&format!("the {cluster} cluster"), group))
    }

    fn is_started(&self, node: &NodeId) -> bool {
        self.started.contains(&group_of(node))
    }

    /// `from` has a default, so a group can be running with nothing in the file to say so.
    fn origin_hint(&self, group: Group) -> &'static str {
        match (group, self.from) {
            (Group::ControlPlanes, Origin::Management | Origin::Tenant) => {
                "; to begin without it, set `from: nothing`"
            }
            (Group::Tenant, Origin::Tenant) => "; to begin without it, set `from: management`",
            _ => "",
        }
    }
}

fn group_of(node: &NodeId) -> Group {
    match node.role {
        Role::ControlPlane => Group::ControlPlanes,
        Role::Worker => Group::Workers,
    }
}

fn not_started(what: &str, group: Group) -> String {
    format!("{what} has not started; put `start: {group}` before this step")
}
