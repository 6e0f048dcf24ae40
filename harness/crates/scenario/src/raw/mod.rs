//! A scenario as its file has it: the keys, and each value as text with its position.
//!
//! Values stay text until they are resolved, so that YAML's guesses at types never apply (a token
//! can look like a number) and every error has a line and a column. Untagged enums and
//! `flatten` would lose the positions, so there are none. The doc comments of the fields are
//! the descriptions in the JSON Schema.

mod charts;
mod field;
pub mod form;
mod inject;
mod kube_yaml;
mod node_steps;
mod objects;
mod text;

pub use charts::{ApiServer, ChartKeys, Git, Helm, SecretKey, Tenant, Token};
pub use field::{Field, Number, optional};
pub use inject::Inject;
pub use kube_yaml::KubeYaml;
use muster_core::{Cause, Cluster, Stage};
pub use node_steps::{Drain, NameOr, Reset, Upgrade};
pub use objects::{Apply, Delete, Exec, Object, Pod};
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};
use serde_saphyr::Spanned;
pub use text::{Names, Pairs, Text, each};

use crate::{Addon, BootMethod, EndpointForm, Group, Origin, Restartable};

/// The keys of which a step has exactly one, and those of which an `expect` has.
pub const STEPS: &str =
    "start inject heal expect helm restart apply delete exec wait drain remove reset upgrade";
pub const OUTCOMES: &str = "reach stuck between running pool object answers silent";

/// All that can be read before a matrix's values are filled in.
#[derive(Deserialize)]
pub struct Header {
    pub matrix: Option<Spanned<Pairs<Vec<Text>>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Scenario {
    /// In a JSON file, where an editor finds this schema.
    #[serde(rename = "$schema")]
    #[schemars(with = "Option<Field>")]
    pub _schema: Option<IgnoredAny>,
    /// Names the scenario in reports, and its directory of evidence.
    pub name: Field<form::Label>,
    /// What it shows.
    #[schemars(with = "Option<Field>")]
    pub about: Option<String>,
    /// Where the case came from, such as a bug report's URL.
    #[schemars(with = "Option<Field>")]
    pub source: Option<String>,
    /// Labels that --tag selects it by.
    pub tags: Option<Vec<Field<form::Label>>>,
    /// Axes and their values. Each combination is a scenario, in which $AXIS stands for its value.
    #[serde(rename = "matrix")]
    #[schemars(with = "Option<Field<form::Matrix>>")]
    pub _matrix: Option<IgnoredAny>,
    /// What runs before the first step; by default, tenant.
    pub from: Option<Field<Origin>>,
    /// The Talos release, in place of the command line's; Talos only.
    pub talos_version: Option<Field<form::TalosVersion>>,
    /// The tenant's Kubernetes; by default, the newest that muster has.
    pub kubernetes_version: Option<Field<form::KubernetesVersion>>,
    /// What the tenant gets besides its control plane.
    pub addons: Option<Vec<Field<Addon>>>,
    /// Limits on the time from power-on to a stage, over all workers and repeats, times the time scale.
    #[schemars(with = "Option<Field<form::Budgets>>")]
    pub budgets: Option<Pairs<Pairs>>,
    /// The built-in tenant's first values, or a chart of your own as the tenant.
    pub tenant: Option<Tenant>,
    /// The management cluster's VMs.
    pub control_planes: Option<ControlPlanes>,
    /// The VMs whose join is timed.
    pub workers: Option<Workers>,
    /// What happens, and what should follow, in order.
    #[schemars(with = "Vec<Step>", length(min = 1, max = 1000))]
    pub steps: Spanned<Vec<Spanned<Step>>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ControlPlanes {
    /// How many VMs; by default, 1.
    pub count: Option<Number<1, 5>>,
    /// The CPUs of each; by default, 2.
    pub cpus: Option<Number<1, 64>>,
    /// The memory of each: at least 2GiB, and by default 4GiB.
    pub memory: Option<Field<form::Size>>,
    /// The sparse disk of each: at least 10GiB, which is the default.
    pub disk: Option<Field<form::Size>>,
    /// How they get their system; by default, direct.
    pub boot: Option<Field<BootMethod>>,
    /// With boot: iso, the Image Factory schematic whose ISO and installer they use.
    pub schematic: Option<Field<form::Schematic>>,
    /// Whether they share one address for their endpoint; Talos only.
    #[schemars(with = "Option<Field<form::Bool>>")]
    pub vip: Option<bool>,
    /// How nodes reach the VIP; by default, by its address.
    pub endpoint: Option<Field<EndpointForm>>,
    /// What the management cluster gets besides its control plane.
    pub addons: Option<Vec<Field<Addon>>>,
    /// Extra kubelet flags, as in {max-pods: 20}.
    #[schemars(with = "Option<Field<form::Flags>>")]
    pub kubelet_args: Option<Pairs>,
    /// Talos config patches, written in place and applied in order; Talos only.
    #[schemars(with = "Option<Field<form::Patches>>")]
    pub talos_patches: Option<Vec<Spanned<serde_json::Value>>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Workers {
    /// How many VMs; by default, 1.
    pub count: Option<Number<0, 100>>,
    /// The CPUs of each; by default, 1.
    pub cpus: Option<Number<1, 64>>,
    /// The memory of each: at least 1GiB, and by default 2GiB.
    pub memory: Option<Field<form::Size>>,
    /// The sparse disk of each: at least 10GiB, which is the default.
    pub disk: Option<Field<form::Size>>,
    /// How they get their system; by default, direct.
    pub boot: Option<Field<BootMethod>>,
    /// With boot: iso, the Image Factory schematic whose ISO and installer they use.
    pub schematic: Option<Field<form::Schematic>>,
    /// The bootstrap token that they present, in place of the cluster's own.
    pub token: Option<Field<form::Token>>,
    /// Extra kubelet flags, as in {max-pods: 20}.
    #[schemars(with = "Option<Field<form::Flags>>")]
    pub kubelet_args: Option<Pairs>,
    /// The cluster that they join; by default, the tenant.
    pub join: Option<Field<Cluster>>,
    /// Their kubelet's version, which may be older than their cluster's.
    pub kubernetes_version: Option<Field<form::KubernetesVersion>>,
    /// Talos config patches, written in place and applied in order; Talos only.
    #[schemars(with = "Option<Field<form::Patches>>")]
    pub talos_patches: Option<Vec<Spanned<serde_json::Value>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("oneOf" = one_of(STEPS)))]
pub struct Step {
    /// Breaks something, until it is healed.
    pub inject: Option<Inject>,
    /// Undoes faults that are in force.
    pub heal: Option<Field<form::Heal>>,
    /// Starts a part of the lab, once.
    pub start: Option<Field<Group>>,
    /// Waits for an outcome, and fails the scenario if it does not come.
    pub expect: Option<Expect>,
    /// Creates or updates objects.
    pub apply: Option<Apply>,
    /// Removes one object.
    pub delete: Option<Delete>,
    /// Installs or upgrades the tenant, or another release, with the real Helm.
    pub helm: Option<Helm>,
    /// Starts one of the tenant's controllers afresh.
    pub restart: Option<Field<Restartable>>,
    /// Runs a command in a pod, and fails the scenario unless it succeeds.
    pub exec: Option<Exec>,
    /// Lets this much time pass, whatever the time scale.
    pub wait: Option<Field<form::Duration>>,
    /// Cordons a worker and evicts its pods, within their disruption budgets.
    #[schemars(with = "Option<NameOr<form::Worker, Drain>>")]
    pub drain: Option<Spanned<NameOr<form::Worker, Drain>>>,
    /// Drains a worker, then takes its VM and its Node away.
    pub remove: Option<Field<form::Worker>>,
    /// Has a node wipe its configuration and its data, and restart to join again; Talos only.
    #[schemars(with = "Option<NameOr<form::OneNode, Reset>>")]
    pub reset: Option<Spanned<NameOr<form::OneNode, Reset>>>,
    /// Upgrades Talos on a node that has boot: iso, and waits until it is Ready again.
    #[schemars(with = "Option<NameOr<form::OneNode, Upgrade>>")]
    pub upgrade: Option<Spanned<NameOr<form::OneNode, Upgrade>>>,
    /// The step applies only if each axis named here has the value, or one of the list.
    #[schemars(with = "Option<Field<form::Condition>>")]
    pub when: Option<Pairs<Spanned<Names>>>,
    /// The step is left out if each axis named here has the value, or one of the list.
    #[schemars(with = "Option<Field<form::Condition>>")]
    pub unless: Option<Pairs<Spanned<Names>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("oneOf" = one_of(OUTCOMES)))]
#[schemars(extend("dependencies" = {
    "cause": ["stuck"], "shows": ["stuck"],
    "has": ["object"], "count": ["object"], "absent": ["object"],
    "nodes": {"anyOf": one_of("reach stuck between")},
}))]
pub struct Expect {
    /// Every node reaches this stage.
    pub reach: Option<Field<Stage>>,
    /// Every node is stuck at this stage.
    pub stuck: Option<Field<Stage>>,
    /// Every node gets from the first stage to the second in the time of within.
    #[schemars(with = "Option<[Field<Stage>; 2]>")]
    pub between: Option<Spanned<Vec<Field<Stage>>>>,
    /// These objects exist.
    pub object: Option<Object>,
    /// With object: fields that each has. Each item of a list has to match some item.
    #[schemars(with = "Option<Field<form::Values>>")]
    pub has: Option<Spanned<KubeYaml>>,
    /// With object: exactly so many exist and have those fields.
    pub count: Option<Number<0, 10000>>,
    /// With object: none exists that has those fields.
    #[schemars(with = "Option<Field<form::Bool>>")]
    pub absent: Option<Spanned<bool>>,
    /// It then stays so for this long, whatever the time scale.
    #[serde(rename = "for")]
    pub hold: Option<Field<form::Duration>>,
    /// A pod runs and is Ready.
    pub running: Option<Pod>,
    /// The worker pool shows all these counts at once.
    #[schemars(with = "Option<Pool>")]
    pub pool: Option<Spanned<Pool>>,
    /// This cluster's API is ready at the endpoint that workers use.
    pub answers: Option<Field<Cluster>>,
    /// This cluster's endpoint takes no connection.
    pub silent: Option<Field<Cluster>>,
    /// With stuck: the cause that diagnosis has to name.
    pub cause: Option<Field<Cause>>,
    /// With stuck: a phrase, or a list of them, that the evidence has to hold.
    #[schemars(with = "Option<Field<form::Texts>>")]
    pub shows: Option<Spanned<Names>>,
    /// A node, a group or a list of them; by default, all workers.
    #[schemars(with = "Option<Field<form::Nodes>>")]
    pub nodes: Option<Spanned<Names>>,
    /// Counts from the end of the step before, times the time scale; up to a day.
    pub within: Field<form::Duration>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("minProperties" = 1))]
pub struct Pool {
    /// The pool's size.
    pub replicas: Option<Number<0, 255>>,
    /// Machines whose Node is Ready.
    pub ready: Option<Number<0, 255>>,
    /// Machines with no Node past the startup timeout.
    pub overdue: Option<Number<0, 255>>,
    /// Machines that have been replaced.
    pub replaced: Option<Number<0, 255>>,
}

/// Alternatives that each require one of these keys.
fn one_of(keys: &str) -> Vec<serde_json::Value> {
    keys.split(' ')
        .map(|key| serde_json::json!({"required": [key]}))
        .collect()
}
