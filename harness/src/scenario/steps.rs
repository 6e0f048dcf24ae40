//! From one written step to its action.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_saphyr::{Location, Spanned};

use super::error::{Checked, Problem};
use super::machines::{self, group_name, nodes_of};
use super::written::{self, Nodes, Text, optional};
use super::{Action, Expect, Fault, FaultKind, Heal, Outcome, Scenario, objects};
use crate::terms::{MachineSize, NodeId, Role, unknown_word};
use crate::units::{Size, format_duration, parse_duration};

const MAX_WITHIN: Duration = Duration::from_secs(24 * 3600);

pub(super) fn action(step: written::Step, at: Location, scenario: &Scenario) -> Checked<Action> {
    let joined = scenario.workers.join;
    let actions = [
        step.inject
            .map(|inject| fault(inject, at, scenario).map(Action::Inject)),
        step.heal.map(|text| heal(&text).map(Action::Heal)),
        step.start.map(|text| text.parse().map(Action::Start)),
        step.expect
            .map(|written| expect(written, at, scenario).map(Action::Expect)),
        step.apply.map(|apply| objects::apply(apply, joined)),
        step.delete.map(|delete| objects::delete(delete, joined)),
    ];
    let mut actions = actions.into_iter().flatten();
    let message = match (actions.next(), actions.next()) {
        (Some(action), None) => return action,
        (None, _) => {
            "a step needs one of inject, heal, start, expect, apply or delete, with a value"
        }
        (Some(_), Some(_)) => "a step does one thing; start the next with its own `-`",
    };
    Err(Problem::at(at, message))
}

fn fault(inject: written::Inject, at: Location, scenario: &Scenario) -> Checked<Fault> {
    let kind = inject.fault.parse()?;
    let undersized = |healthy: fn(MachineSize) -> Size| {
        let Some(text) = &inject.size else {
            return Err(inject.fault.problem(format!("{kind} needs a `size`")));
        };
        let size = machines::size(text)?;
        let nodes = nodes(&inject.nodes, at, scenario)?;
        for node in &nodes {
            let healthy = healthy(match node.role {
                Role::ControlPlane => scenario.control_planes.size,
                Role::Worker => scenario.workers.size,
            });
            if size >= healthy {
                return Err(text.problem(format!("{size} is no shortfall: {node} has {healthy}")));
            }
        }
        Ok((nodes, size))
    };
    match kind {
        FaultKind::BootstrapTokenMissing => {
            refuse(
                inject.size.as_ref().map(|text| &text.0),
                "size",
                "this fault",
            )?;
            refuse(
                inject.nodes.as_ref(),
                "nodes",
                "this fault, which acts on a cluster",
            )?;
            Ok(Fault::BootstrapTokenMissing)
        }
        FaultKind::UndersizedMemory => undersized(|machine| machine.memory)
            .map(|(nodes, size)| Fault::UndersizedMemory { nodes, size }),
        FaultKind::UndersizedDisk => undersized(|machine| machine.disk)
            .map(|(nodes, size)| Fault::UndersizedDisk { nodes, size }),
    }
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

fn expect(expect: written::Expect, at: Location, scenario: &Scenario) -> Checked<Expect> {
    let cause = expect.cause.as_ref().map(|text| &text.0);
    let outcome = match (expect.reach, expect.stuck, expect.running) {
        (Some(stage), None, None) => {
            refuse(cause, "cause", "`reach`")?;
            Outcome::Reach {
                stage: stage.parse()?,
                nodes: nodes(&expect.nodes, at, scenario)?,
            }
        }
        (None, Some(stage), None) => Outcome::Stuck {
            stage: stage.parse()?,
            cause: optional(&expect.cause)?,
            nodes: nodes(&expect.nodes, at, scenario)?,
        },
        (None, None, Some(pod)) => {
            refuse(cause, "cause", "`running`")?;
            refuse(expect.nodes.as_ref(), "nodes", "`running`")?;
            objects::running(pod, scenario.workers.join)?
        }
        _ => {
            return Err(Problem::at(
                at,
                "`expect` takes exactly one of reach, stuck or running",
            ));
        }
    };
    Ok(Expect {
        outcome,
        within: within(&expect.within)?,
    })
}

fn within(text: &Text) -> Checked<Duration> {
    let duration = parse_duration(text.as_str()).map_err(|message| text.problem(message))?;
    if duration.is_zero() || duration > MAX_WITHIN {
        let (most, value) = (format_duration(MAX_WITHIN), text.as_str());
        return Err(text.problem(format!("`within` is from 1ms to {most}, not {value}")));
    }
    Ok(duration)
}

/// A key that would be ignored is more likely a misunderstanding.
fn refuse<T>(value: Option<&Spanned<T>>, key: &str, context: &str) -> Checked<()> {
    match value {
        Some(value) => Err(Problem::at(
            value.referenced,
            format!("`{key}` does not go with {context}"),
        )),
        None => Ok(()),
    }
}

fn nodes(
    written: &Option<Spanned<Nodes>>,
    step: Location,
    scenario: &Scenario,
) -> Checked<Vec<NodeId>> {
    let at = written.as_ref().map_or(step, |nodes| nodes.referenced);
    let mut nodes = BTreeSet::new();
    match written.as_ref().map(|nodes| &nodes.value) {
        None => nodes.extend(nodes_of(Role::Worker, scenario)),
        Some(Nodes::One(name)) => nodes.extend(named(name, at, scenario)?),
        Some(Nodes::List(names)) => {
            for name in names {
                nodes.extend(named(name.as_str(), name.0.referenced, scenario)?);
            }
        }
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
