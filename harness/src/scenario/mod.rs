//! Scenario files: what a lab looks like, what happens to it, and what should follow.
//!
//! Reading goes `bytes -> text (source) -> written form -> Scenario (resolve, machines, steps)`,
//! and `order` checks that each step is possible where it stands. Nothing here boots anything.

mod action;
mod error;
mod machines;
mod objects;
mod order;
mod print;
mod resolve;
mod source;
mod steps;
mod written;

use std::collections::BTreeMap;
use std::path::Path;

pub use action::{Action, Expect, Fault, FaultKind, Group, Heal, ObjectRef, Outcome, Step};
pub use error::ScenarioError;

use crate::terms::{BootstrapToken, Cluster, MachineSize, NodeId, Role, words};

/// A checked scenario, with every default filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    /// Safe as a folder name.
    pub name: String,
    /// What it shows.
    pub about: Option<String>,
    /// Where the case came from, usually a bug report.
    pub source: Option<String>,
    /// Labels to select it by.
    pub tags: Vec<String>,
    /// What is running before the first step.
    pub from: Origin,
    /// The management cluster's nodes.
    pub control_planes: ControlPlanes,
    /// The nodes whose join is timed.
    pub workers: Workers,
    /// At least one.
    pub steps: Vec<Step>,
}

words! {
    /// What is running before the first step. Each includes the one before.
    #[derive(Default)]
    Origin, "starting point" {
        Nothing = "nothing",
        Management = "management",
        #[default]
        Tenant = "tenant",
    }
}

/// The management cluster's nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct ControlPlanes {
    /// From 1 to 5.
    pub count: u8,
    /// The healthy size, never below the minimum; an undersized fault carries its own.
    pub size: MachineSize,
    /// Whether they share the endpoint's address, which only Talos can do.
    pub vip: bool,
    /// Applied in order to their Talos configuration.
    pub talos_patches: Vec<serde_json::Value>,
}

/// The nodes whose join is timed.
#[derive(Clone, Debug, PartialEq)]
pub struct Workers {
    /// From 0 to 100.
    pub count: u8,
    /// The healthy size, never below the minimum; an undersized fault carries its own.
    pub size: MachineSize,
    /// The token that they present, if not the cluster's own.
    pub token: Option<BootstrapToken>,
    /// Extra kubelet flags, without the leading dashes. No value holds a control character.
    pub kubelet_args: BTreeMap<String, String>,
    /// The cluster that they join.
    pub join: Cluster,
    /// Applied in order to their Talos configuration.
    pub talos_patches: Vec<serde_json::Value>,
}

impl Scenario {
    /// Reads YAML or JSON. Errors name the text as `file_label`.
    pub fn parse(text: &str, file_label: &str) -> Result<Self, ScenarioError> {
        source::parse(text)
            .and_then(resolve::scenario)
            .map_err(|problem| problem.in_file(file_label))
    }

    /// Reads a file in UTF-8 or UTF-16.
    pub fn load(path: &Path) -> Result<Self, ScenarioError> {
        let label = path.display().to_string();
        let text = source::read(path).map_err(|problem| problem.in_file(&label))?;
        Self::parse(&text, &label)
    }

    /// Every node, with its healthy size.
    pub fn machines(&self) -> impl Iterator<Item = (NodeId, MachineSize)> {
        let group = |role, size| {
            machines::nodes_of(role, self)
                .into_iter()
                .map(move |node| (node, size))
        };
        group(Role::ControlPlane, self.control_planes.size)
            .chain(group(Role::Worker, self.workers.size))
    }

    /// What it asks for that only Talos has, if anything.
    pub fn talos_feature(&self) -> Option<&'static str> {
        let planes = &self.control_planes;
        if !planes.talos_patches.is_empty() || !self.workers.talos_patches.is_empty() {
            return Some("Talos config patches");
        }
        planes.vip.then_some("a VIP")
    }

    /// YAML with every default filled in, which parses back to the same but for line numbers.
    /// It includes `workers.token`, if one was given.
    pub fn to_yaml(&self) -> String {
        print::yaml(self)
    }
}

#[cfg(test)]
mod tests;
