//! Scenario files: what a lab looks like, what happens to it, and what should follow.
//!
//! Reading goes `bytes -> text (source) -> a text per cell (matrix) -> raw form -> Scenario
//! (resolve)`, and `order` checks that each step is possible where it stands. Nothing here boots anything.

mod action;
mod chart;
mod composed;
mod copy;
mod error;
mod expect;
mod fault;
mod fault_kind;
mod helm;
mod inject;
mod injection;
mod layout;
mod live;
mod machines;
mod matrix;
mod objects;
mod order;
mod print;
mod raw;
mod resolve;
mod source;
mod steps;
mod tenant;
mod values;
mod warnings;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use muster_core::{BootstrapToken, Cell, Cluster, Guest, MachineSize, NodeId, Role, words};
use muster_images::TalosVersion;

pub use action::{Action, Group, Heal, ObjectRef, Restartable, Step, public_group};
pub use chart::Chart;
use chart::ChartResolver;
pub use error::ScenarioError;
pub use expect::{Expect, Outcome, PoolCount, Stuck};
pub use fault::{ConfigFault, Fault, TokenFault, VmFault};
pub use fault_kind::{FaultKind, public_fault};
pub use helm::{Helm, HelmOutcome, OtherRelease, Target, WaitStrategy};
pub use injection::Injection;
pub use layout::{Layout, ReleaseId, SecretKey, TokenKeys, TokenSecret};
pub use live::LiveSteps;
use matrix::Matrix;
pub use tenant::OwnTenant;
pub use values::{LabFact, with_facts};

/// A checked scenario, with every default filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    /// Safe as a directory name.
    pub name: String,
    /// What it shows.
    pub about: Option<String>,
    /// Where the case came from, usually a bug report.
    pub source: Option<String>,
    /// Labels to select it by.
    pub tags: Vec<String>,
    /// Its place in a matrix, whose values its name then ends with.
    pub cell: Option<Cell>,
    /// What is running before the first step.
    pub from: Origin,
    /// In place of the command line's.
    pub talos_version: Option<TalosVersion>,
    /// In place of the built-in chart.
    pub own_tenant: Option<OwnTenant>,
    /// A map: the values that the tenant's chart is first installed with.
    pub tenant_values: serde_json::Value,
    /// The management cluster's nodes.
    pub control_planes: ControlPlanes,
    /// The nodes whose join is timed.
    pub workers: Workers,
    /// At least one.
    pub steps: Vec<Step>,
}

words! {
    /// What is running before the first step. Each includes the one before.
    Origin, "starting point" {
        /// No VM runs.
        Nothing = "nothing",
        /// The management cluster is up.
        Management = "management",
        /// Both clusters are up, with no workers.
        Tenant = "tenant",
    }
}

words! {
    /// How the management cluster's endpoint is written in a node's configuration.
    EndpointForm, "endpoint" {
        /// The VIP itself.
        Address = "address",
        /// A name that stands for the VIP; it needs vip: true.
        Name = "name",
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
    /// How nodes are told to reach that address.
    pub endpoint: EndpointForm,
    /// As the workers' are.
    pub kubelet_args: BTreeMap<String, String>,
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

impl Workers {
    /// The most that the tenant's pool can have: the host has only admitted these machines.
    pub fn for_tenant(&self) -> u8 {
        match self.join {
            Cluster::Tenant => self.count,
            Cluster::Management => 0,
        }
    }
}

impl Scenario {
    /// Reads YAML or JSON: one scenario, or one per cell of a matrix. Errors name the text as
    /// `file_label`. The charts that it can name are those of the catalogue.
    pub fn parse_all(text: &str, file_label: &str) -> Result<Vec<Self>, ScenarioError> {
        Self::read(text, file_label, ChartResolver::default())
    }

    fn read(
        text: &str,
        file_label: &str,
        resolver: ChartResolver,
    ) -> Result<Vec<Self>, ScenarioError> {
        Self::cells(text, resolver).map_err(|problem| problem.in_file(file_label))
    }

    fn cells(text: &str, mut resolver: ChartResolver) -> error::Checked<Vec<Self>> {
        let matrix = Matrix::read(source::parse(text, 1)?)?;
        let cells = matrix.cells();
        let resolve = |cell: &Vec<_>| {
            let shift = |line, column| matrix::raw_column(text, cell, line, column);
            source::parse(&matrix::fill(text, cell), cells.len())
                .and_then(|raw| resolve::scenario(raw, &matrix, cell, &mut resolver))
                .map_err(|problem| problem.shifted(shift))
        };
        cells.iter().map(resolve).collect()
    }

    /// The only scenario of a text, or its first cell.
    pub fn parse(text: &str, file_label: &str) -> Result<Self, ScenarioError> {
        Ok(Self::parse_all(text, file_label)?.remove(0))
    }

    /// Reads a file in UTF-8 or UTF-16, and the charts that it names in its directory.
    pub fn load(path: &Path) -> Result<Vec<Self>, ScenarioError> {
        Self::load_allowing(path, &[])
    }

    /// Its charts may also be in these directories.
    pub fn load_allowing(path: &Path, dirs: &[PathBuf]) -> Result<Vec<Self>, ScenarioError> {
        let label = path.display().to_string();
        let text = source::read(path).map_err(|problem| problem.in_file(&label))?;
        Self::read(&text, &label, ChartResolver::beside(path, dirs))
    }

    pub fn tenant_layout(&self) -> Layout {
        (self.own_tenant.as_ref()).map_or_else(Layout::built_in, |own| own.layout.clone())
    }

    /// Each that it names, whose contents [`Self::to_yaml`] leaves out.
    pub fn charts(&self) -> impl Iterator<Item = &Chart> {
        let of_steps = self.steps.iter().filter_map(|step| match &step.action {
            Action::Helm(helm) => helm.chart(),
            _ => None,
        });
        self.own_tenant.iter().map(|own| &own.chart).chain(of_steps)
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
        let version = self.talos_version.map(|_| "a Talos version");
        version.or(planes.vip.then_some("a VIP"))
    }

    /// Its own name, or that of the scenario whose matrix it is a cell of.
    pub fn family(&self) -> &str {
        self.cell.as_ref().map_or(&self.name, |cell| &cell.of)
    }

    pub fn steps_on(&self, guest: Guest) -> impl Iterator<Item = &Step> {
        let applies = move |step: &&Step| step.only_on.is_none_or(|only| only == guest);
        self.steps.iter().filter(applies)
    }

    /// YAML with every default filled in, which parses back to the same but for line numbers.
    /// It includes `workers.token`, if one was given.
    pub fn to_yaml(&self) -> String {
        print::yaml(self)
    }
}

#[cfg(test)]
mod tests;
