//! How many machines a scenario may ask for, and how large.

use muster_core::{MachineSize, NodeId, Role, units::Size};

use crate::{
    Action, Effect, FaultKind, Scenario,
    error::Checked,
    model::{group_name, nodes_of},
    raw::{Field, Number, Text, form},
    scalar,
};

const MIN_DISK: Size = Size::gib(10);

/// The defaults and limits of one role.
pub struct Rules {
    role: Role,

    default: MachineSize,
    min_memory: Size,
}

pub const CONTROL_PLANE: Rules = Rules {
    role: Role::ControlPlane,

    default: MachineSize {
        cpus: 2,
        memory: Size::gib(4),
        disk: MIN_DISK,
    },
    min_memory: Size::gib(2),
};

pub const WORKER: Rules = Rules {
    role: Role::Worker,

    default: MachineSize {
        cpus: 1,
        memory: Size::gib(2),
        disk: MIN_DISK,
    },
    min_memory: Size::gib(1),
};

impl Rules {
    /// The healthy size. A value below the minimum leaves the default in place and is added to
    /// `shortfalls`, to be judged once the steps are known.
    pub fn size(
        &self,
        cpus: Option<Number<1, 64>>,
        memory: Option<Field<form::Size>>,
        disk: Option<Field<form::Size>>,
        shortfalls: &mut Vec<Shortfall>,
    ) -> Checked<MachineSize> {
        let mut healthy = self.default;
        if let Some(text) = cpus {
            healthy.cpus = text.number("cpus")?;
        }
        for (text, field, key, minimum, fault, effect) in [
            (
                memory,
                &mut healthy.memory,
                "memory",
                self.min_memory,
                FaultKind::UndersizedMemory,
                Effect::Memory as fn(Size) -> Effect,
            ),
            (
                disk,
                &mut healthy.disk,
                "disk",
                MIN_DISK,
                FaultKind::UndersizedDisk,
                Effect::Disk,
            ),
        ] {
            let Some(text) = text else { continue };
            let size = text.read(scalar::machine_size)?;
            if size >= minimum {
                *field = size;
            } else {
                shortfalls.push(Shortfall {
                    role: self.role,
                    key,
                    text: Text::clone(&text),
                    minimum,
                    fault,
                    effect: effect(size),
                });
            }
        }
        Ok(healthy)
    }
}

/// A size below the minimum, written under `workers` or `controlPlanes`.
pub struct Shortfall {
    role: Role,
    key: &'static str,
    text: Text,
    minimum: Size,
    fault: FaultKind,
    effect: Effect,
}

impl Shortfall {
    /// Passes only if the steps inject this very shortfall on every node of the role.
    pub fn require_declared(self, scenario: &Scenario) -> Checked<()> {
        let Self {
            role,
            key,
            text,
            minimum,
            fault,
            effect,
        } = self;
        let declared: Vec<NodeId> = (scenario.steps.iter())
            .filter_map(|step| match &step.action {
                Action::Inject(step) if step.fault.effect == effect => Some(&step.fault.nodes),
                _ => None,
            })
            .flatten()
            .copied()
            .collect();
        let nodes = nodes_of(role, scenario);
        if !nodes.is_empty() && nodes.iter().all(|node| declared.contains(node)) {
            return Ok(());
        }
        let (value, group) = (text.as_str(), group_name(role));
        Err(text.problem(format!(
            "{role} {key} of {value} is below the minimum of {minimum}; to test that on purpose, \
             add `inject: {{fault: {fault}, size: {value}, nodes: {group}}}` before they start"
        )))
    }
}
