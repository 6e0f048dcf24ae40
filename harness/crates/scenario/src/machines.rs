//! How many machines a scenario may ask for, and how large.

use std::{fmt::Display, ops::RangeInclusive, str::FromStr};

use muster_core::{MachineSize, NodeId, Role, units::Size};

use crate::{Action, FaultKind, Scenario, error::Checked, raw::Text};

const CPUS: RangeInclusive<u8> = 1..=64;
const SIZES: RangeInclusive<Size> = Size::mib(1)..=Size::gib(4096);
const MIN_DISK: Size = Size::gib(10);

/// The defaults and limits of one role.
pub(super) struct Rules {
    role: Role,
    counts: RangeInclusive<u8>,
    default: MachineSize,
    min_memory: Size,
}

pub(super) const CONTROL_PLANE: Rules = Rules {
    role: Role::ControlPlane,
    counts: 1..=5,
    default: MachineSize {
        cpus: 2,
        memory: Size::gib(4),
        disk: MIN_DISK,
    },
    min_memory: Size::gib(2),
};

pub(super) const WORKER: Rules = Rules {
    role: Role::Worker,
    counts: 0..=100,
    default: MachineSize {
        cpus: 1,
        memory: Size::gib(2),
        disk: MIN_DISK,
    },
    min_memory: Size::gib(1),
};

impl Rules {
    pub fn count(&self, count: Option<Text>) -> Checked<u8> {
        count.map_or(Ok(1), |text| whole_number(&text, "count", &self.counts))
    }

    /// The healthy size. A value below the minimum leaves the default in place and is added to
    /// `shortfalls`, to be judged once the steps are known.
    pub fn size(
        &self,
        cpus: Option<Text>,
        memory: Option<Text>,
        disk: Option<Text>,
        shortfalls: &mut Vec<Shortfall>,
    ) -> Checked<MachineSize> {
        let mut healthy = self.default;
        if let Some(text) = cpus {
            healthy.cpus = whole_number(&text, "cpus", &CPUS)?;
        }
        for (text, field, key, minimum, fault) in [
            (
                memory,
                &mut healthy.memory,
                "memory",
                self.min_memory,
                FaultKind::UndersizedMemory,
            ),
            (
                disk,
                &mut healthy.disk,
                "disk",
                MIN_DISK,
                FaultKind::UndersizedDisk,
            ),
        ] {
            let Some(text) = text else { continue };
            let size = size(&text)?;
            if size >= minimum {
                *field = size;
            } else {
                shortfalls.push(Shortfall {
                    role: self.role,
                    key,
                    text,
                    size,
                    minimum,
                    fault,
                });
            }
        }
        Ok(healthy)
    }
}

/// A size below the minimum, written under `workers` or `controlPlanes`.
pub(super) struct Shortfall {
    role: Role,
    key: &'static str,
    text: Text,
    size: Size,
    minimum: Size,
    fault: FaultKind,
}

impl Shortfall {
    /// Passes only if the steps inject this very shortfall on every node of the role.
    pub fn require_declared(self, scenario: &Scenario) -> Checked<()> {
        let Self {
            role,
            key,
            text,
            size,
            minimum,
            fault,
        } = self;
        let declared: Vec<NodeId> = (scenario.steps.iter())
            .filter_map(|step| match &step.action {
                Action::Inject(step) if step.fault.kind() == fault => step.fault.shortfall(),
                _ => None,
            })
            .filter(|(_, injected_size)| *injected_size == size)
            .flat_map(|(nodes, _)| nodes.iter().copied())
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

/// A machine's memory or disk, in the whole mebibytes that a VM can be given.
pub(super) fn size(text: &Text) -> Checked<Size> {
    let size = Size::mib(text.parse::<Size>()?.as_mib());
    if SIZES.contains(&size) {
        return Ok(size);
    }
    let (value, least, most) = (text.as_str(), *SIZES.start(), *SIZES.end());
    Err(text.problem(format!("a size is from {least} to {most}, not {value}")))
}

pub(super) fn nodes_of(role: Role, scenario: &Scenario) -> Vec<NodeId> {
    match role {
        Role::ControlPlane => (1..=scenario.control_planes.count)
            .map(NodeId::control_plane)
            .collect(),
        Role::Worker => (1..=scenario.workers.count).map(NodeId::worker).collect(),
    }
}

/// The word for all the nodes of a role.
pub(super) fn group_name(role: Role) -> &'static str {
    match role {
        Role::ControlPlane => "controlPlanes",
        Role::Worker => "workers",
    }
}

pub(super) fn whole_number<N: FromStr + PartialOrd + Display>(
    text: &Text,
    key: &str,
    range: &RangeInclusive<N>,
) -> Checked<N> {
    let value = text.as_str();
    value
        .parse()
        .ok()
        .filter(|number| range.contains(number))
        .ok_or_else(|| {
            let (least, most) = (range.start(), range.end());
            text.problem(format!(
                "`{key}` is a whole number from {least} to {most}, not `{value}`"
            ))
        })
}
