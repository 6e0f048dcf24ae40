//! From one raw step to its action.

use std::collections::BTreeSet;

use muster_core::{NodeId, Role, unknown_word};
use serde_saphyr::{Location, Spanned};

use super::{apply, chart_resolver::ChartResolver, expect, helm, inject, node_steps, objects};
use crate::{
    Action, FaultKind, Heal, Scenario,
    error::{Checked, Problem},
    model::{group_name, nodes_of},
    raw::{self, Names, Text, each},
};

pub fn action(
    step: raw::Step,
    at: Location,
    scenario: &Scenario,
    resolver: &mut ChartResolver,
) -> Checked<Action> {
    let joined = scenario.workers.join;
    let actions = [
        step.inject
            .map(|raw| inject::step(&raw, at, scenario).map(Action::Inject)),
        step.heal.map(|text| heal(&text).map(Action::Heal)),
        step.start.map(|text| text.get().map(Action::Start)),
        step.expect
            .map(|raw| expect::step(raw, at, scenario).map(Action::Expect)),
        step.apply
            .map(|raw| apply::step(raw, at, joined, resolver).map(Action::Apply)),
        step.exec.map(|exec| objects::exec(exec, joined)),
        step.wait
            .map(|text| text.duration("wait").map(Action::Wait)),
        step.drain
            .map(|raw| node_steps::drain(raw, scenario).map(Action::Drain)),
        step.reset
            .map(|raw| node_steps::reset(raw, scenario).map(Action::Reset)),
        step.upgrade
            .map(|raw| node_steps::upgrade(raw, scenario).map(Action::Upgrade)),
        step.remove
            .map(|it| worker(it.as_str(), it.0.referenced, scenario).map(Action::Remove)),
        step.delete.map(|delete| objects::delete(delete, joined)),
        (step.helm).map(|raw| helm::step(raw, scenario, resolver).map(Action::Helm)),
        step.restart.map(|text| text.get().map(Action::Restart)),
    ];
    let mut actions = actions.into_iter().flatten();
    let message = match (actions.next(), actions.next()) {
        (Some(action), None) => return action,
        (None, _) => format!("a step needs one of {}, with a value", choices(raw::STEPS)),
        (Some(_), Some(_)) => "a step does one thing; start the next with its own `-`".into(),
    };
    Err(Problem::at(at, message))
}

/// Keys with spaces between them, as a sentence lists them.
pub fn choices(keys: &str) -> String {
    let (others, last) = keys.rsplit_once(' ').unwrap_or_default();
    format!("{} or {last}", others.replace(' ', ", "))
}

/// One of the scenario's own, by its name.
pub fn worker(name: &str, at: Location, scenario: &Scenario) -> Checked<NodeId> {
    let workers = nodes_of(Role::Worker, scenario);
    let names: Vec<_> = workers.iter().map(NodeId::to_string).collect();
    let found = name.parse().ok().filter(|it| workers.contains(it));
    found.ok_or_else(|| Problem::at(at, unknown_word("worker", name, &names)))
}

fn heal(text: &Text) -> Checked<Heal> {
    let choices = || std::iter::once(Heal::All).chain(FaultKind::ALL.map(Heal::Only));
    choices()
        .find(|heal| heal.to_string() == text.as_str())
        .ok_or_else(|| {
            let words: Vec<String> = choices().map(|heal| heal.to_string()).collect();
            text.problem(unknown_word("fault", text.as_str(), &words))
        })
}

/// A key that would be ignored is more likely a misunderstanding.
pub fn refuse<T>(value: Option<&Spanned<T>>, key: &str, context: &str) -> Checked<()> {
    match value {
        Some(value) => Err(Problem::at(
            value.referenced,
            format!("`{key}` does not go with {context}"),
        )),
        None => Ok(()),
    }
}

pub fn nodes(
    raw: &Option<Spanned<Names>>,
    step: Location,
    scenario: &Scenario,
) -> Checked<Vec<NodeId>> {
    let at = raw.as_ref().map_or(step, |nodes| nodes.referenced);
    let mut nodes = BTreeSet::new();
    if raw.is_none() {
        nodes.extend(nodes_of(Role::Worker, scenario));
    }
    for (name, at) in raw.iter().flat_map(each) {
        nodes.extend(named(name, at, scenario)?);
    }
    if nodes.is_empty() {
        return Err(Problem::at(
            at,
            "this step selects no node; `nodes` is all workers by default",
        ));
    }
    Ok(nodes.into_iter().collect())
}

fn named(name: &str, at: Location, scenario: &Scenario) -> Checked<Vec<NodeId>> {
    if let Some(role) = Role::ALL.into_iter().find(|role| group_name(*role) == name) {
        return Ok(nodes_of(role, scenario));
    }
    let existing = || {
        Role::ALL
            .into_iter()
            .flat_map(|role| nodes_of(role, scenario))
    };
    match name.parse() {
        Ok(node) if existing().any(|other| other == node) => Ok(vec![node]),
        _ => {
            let mut words: Vec<String> = existing().map(|node| node.to_string()).collect();
            words.extend(Role::ALL.map(|role| group_name(role).into()));
            Err(Problem::at(at, unknown_word("node", name, &words)))
        }
    }
}
