//! A checked scenario.

pub mod action;
pub mod apply;
pub mod copy;
pub mod expect;
pub mod facts;
pub mod fault;
pub mod fault_class;
pub mod fault_keys;
pub mod fault_table;
pub mod helm;
pub mod layout;
pub mod warnings;

use std::collections::{BTreeMap, BTreeSet};

use action::{Action, Step};
use helm::OwnTenant;
use layout::Layout;
use muster_core::{BootstrapToken, Budget, Cell, Cluster, Guest, MachineSize, NodeId, Role, words};
use muster_images::{ImageSet, KubernetesVersion, Schematic, TalosVersion};

use crate::chart::Chart;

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
    /// The tenant's, when it is first installed.
    pub kubernetes_version: KubernetesVersion,
    /// The tenant's.
    pub addons: Addons,
    /// Over all workers and repeats.
    pub budgets: Vec<Budget>,
    /// The operators that run the tenant.
    pub stack: Stack,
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

words! {
    /// A part of a cluster that a join does not need.
    Addon, "add-on" {
        /// Makes Services work.
        KubeProxy = "kube-proxy",
        /// Gives pods cluster DNS. It is reached by a Service.
        CoreDns = "coredns",
        /// Talos's discovery service, on a machine of its own; for the management cluster on Talos.
        Discovery = "discovery",
    }
}

words! {
    /// What runs the tenant's control plane.
    Stack, "stack" {
        /// The chart alone, with no operator.
        BuiltIn = "built-in",
        /// The real Kamaji operator, from a TenantControlPlane in the chart.
        Kamaji = "kamaji",
        /// Kamaji, with real Cluster API and its Talos bootstrap provider making the workers.
        ClusterApi = "cluster-api",
        /// Those two, with real Flux installing the release and retrying it.
        Flux = "flux",
        /// Those three, with Cozystack's own chart, which `chart` names.
        Cozystack = "cozystack",
    }
}

impl Stack {
    pub fn has_cluster_api(self) -> bool {
        !matches!(self, Stack::BuiltIn | Stack::Kamaji)
    }
}

words! {
    /// How a machine gets its system.
    BootMethod, "boot method" {
        /// The kernel comes from the host, and the disk is laid out as if it were installed.
        Direct = "direct",
        /// It starts from the ISO with a blank disk, installs, and restarts from the disk; Talos only.
        Iso = "iso",
    }
}

/// What a machine installs its system from.
#[derive(Clone, Debug, PartialEq)]
pub struct Iso {
    /// `None` for the release's own.
    pub schematic: Option<Schematic>,
}

pub type Addons = BTreeSet<Addon>;

impl Addon {
    /// Those that muster builds, for a cluster of this version.
    pub fn images(self, version: KubernetesVersion) -> Option<ImageSet> {
        match self {
            Addon::KubeProxy => Some(ImageSet::KubeProxy(version)),
            Addon::CoreDns => Some(ImageSet::CoreDns),
            Addon::Discovery => None,
        }
    }
}

/// The management cluster's nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct ControlPlanes {
    /// From 1 to 5.
    pub count: u8,
    /// The healthy size, never below the minimum; an undersized fault carries its own.
    pub size: MachineSize,
    /// `None` if the kernel comes from the host.
    pub iso: Option<Iso>,
    /// Whether they share the endpoint's address, which only Talos can do.
    pub vip: bool,
    /// How nodes are told to reach that address.
    pub endpoint: EndpointForm,
    pub addons: Addons,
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
    /// `None` if the kernel comes from the host.
    pub iso: Option<Iso>,
    /// The token that they present, if not the cluster's own.
    pub token: Option<BootstrapToken>,
    /// Extra kubelet flags, without the leading dashes. No value holds a control character.
    pub kubelet_args: BTreeMap<String, String>,
    /// Their kubelet's, if it is not the guest's own.
    pub kubernetes_version: Option<KubernetesVersion>,
    /// The cluster that they join.
    pub join: Cluster,
    /// Applied in order to their Talos configuration.
    pub talos_patches: Vec<serde_json::Value>,
}

impl Workers {
    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (1..=self.count).map(NodeId::worker)
    }

    /// The most that the tenant's pool can have: the host has only admitted these machines.
    pub fn for_tenant(&self) -> u8 {
        match self.join {
            Cluster::Tenant => self.count,
            Cluster::Management => 0,
        }
    }
}

impl Scenario {
    /// Whether its workers belong to the built-in pool or to a MachineDeployment.
    pub fn has_pool(&self) -> bool {
        self.own_tenant.is_none() || self.stack == Stack::Cozystack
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

    pub fn addons_of(&self, cluster: Cluster) -> &Addons {
        match cluster {
            Cluster::Management => &self.control_planes.addons,
            Cluster::Tenant => &self.addons,
        }
    }

    /// Each that the tenant has at some time.
    pub fn tenant_versions(&self) -> impl Iterator<Item = KubernetesVersion> {
        let of_steps = self.steps.iter().filter_map(|step| match &step.action {
            Action::Helm(helm) => helm.tenant_version(),
            _ => None,
        });
        of_steps.chain([self.kubernetes_version])
    }

    /// Every node, with its healthy size.
    pub fn machines(&self) -> impl Iterator<Item = (NodeId, MachineSize)> {
        let group = |role, size| {
            nodes_of(role, self)
                .into_iter()
                .map(move |node| (node, size))
        };
        group(Role::ControlPlane, self.control_planes.size)
            .chain(group(Role::Worker, self.workers.size))
    }

    pub fn iso_of(&self, role: Role) -> Option<&Iso> {
        match role {
            Role::ControlPlane => self.control_planes.iso.as_ref(),
            Role::Worker => self.workers.iso.as_ref(),
        }
    }

    pub fn isos(&self) -> impl Iterator<Item = &Iso> {
        self.control_planes.iso.iter().chain(&self.workers.iso)
    }

    /// What it asks for that only Talos has, if anything.
    pub fn talos_feature(&self) -> Option<&'static str> {
        let planes = &self.control_planes;
        let is_patched = !planes.talos_patches.is_empty() || !self.workers.talos_patches.is_empty();
        let resets = (self.steps_on(Guest::Debian)).any(|it| matches!(it.action, Action::Reset(_)));
        let features = [
            (is_patched, "Talos config patches"),
            (self.talos_version.is_some(), "a Talos version"),
            (planes.vip, "a VIP"),
            (self.isos().next().is_some(), "an ISO and an installer"),
            (
                planes.addons.contains(&Addon::Discovery),
                "Talos's discovery",
            ),
            (resets, "Talos's reset"),
        ];
        (features.into_iter()).find_map(|(is_asked, feature)| is_asked.then_some(feature))
    }

    /// Its own name, or that of the scenario whose matrix it is a cell of.
    pub fn family(&self) -> &str {
        self.cell.as_ref().map_or(&self.name, |cell| &cell.of)
    }

    pub fn steps_on(&self, guest: Guest) -> impl Iterator<Item = &Step> {
        let applies = move |step: &&Step| step.only_on.is_none_or(|only| only == guest);
        self.steps.iter().filter(applies)
    }
}

pub fn nodes_of(role: Role, scenario: &Scenario) -> Vec<NodeId> {
    match role {
        Role::ControlPlane => (1..=scenario.control_planes.count)
            .map(NodeId::control_plane)
            .collect(),
        Role::Worker => scenario.workers.ids().collect(),
    }
}

/// The word for all the nodes of a role.
pub fn group_name(role: Role) -> &'static str {
    match role {
        Role::ControlPlane => "controlPlanes",
        Role::Worker => "workers",
    }
}
