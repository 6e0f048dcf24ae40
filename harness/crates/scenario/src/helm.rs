//! The `helm` step.

use std::time::Duration;

use muster_core::{Cluster, words};
use serde_json::Value;

use crate::{
    ReleaseId, Scenario,
    chart::{Chart, ChartResolver},
    error::Checked,
    machines::whole_number,
    raw::{self, Text, optional},
    steps::{duration, refuse},
    tenant,
    values::{self, REPLICAS, SCALER_LIMIT},
};

/// Helm's own default.
const TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// An install or an upgrade of a release.
#[derive(Clone, Debug, PartialEq)]
pub struct Helm {
    pub target: Target,
    /// A map, laid over the release's values so far.
    pub values: Value,
    pub wait: WaitStrategy,
    /// Not yet multiplied by the time scale.
    pub timeout: Duration,
    /// How many more upgrades follow while it fails.
    pub retries: u8,
    pub outcome: HelmOutcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// The tenant's release, with the chart that it has from here on, if that changes.
    Tenant(Option<Chart>),
    Other(OtherRelease),
}

/// A release that muster installs, and otherwise leaves alone.
#[derive(Clone, Debug, PartialEq)]
pub struct OtherRelease {
    pub cluster: Cluster,
    pub id: ReleaseId,
    pub chart: Chart,
}

words! {
    /// What Helm waits for before it runs the post hooks.
    WaitStrategy, "wait strategy" {
        /// Every resource, custom ones and Jobs included.
        Watcher = "watcher",
        /// Built-in kinds of resources, and Jobs.
        Legacy = "legacy",
        /// Only the hooks.
        HookOnly = "hookOnly",
    }
}

words! {
    /// How a release ends.
    HelmOutcome, "outcome" {
        /// Helm succeeds.
        Deployed = "deployed",
        /// Helm makes a revision, which fails.
        Failed = "failed",
    }
}

impl Helm {
    /// The size that the built-in chart would give its pool, if the values give one.
    pub fn replicas(&self) -> Option<u64> {
        self.values.pointer(REPLICAS)?.as_u64()
    }

    /// The one that the step itself names.
    pub fn chart(&self) -> Option<&Chart> {
        match &self.target {
            Target::Tenant(chart) => chart.as_ref(),
            Target::Other(other) => Some(&other.chart),
        }
    }
}

pub(super) fn has_scaler(values: &Value) -> bool {
    values.pointer(SCALER_LIMIT).is_some_and(Value::is_u64)
}

pub(super) fn step(
    helm: raw::Helm,
    scenario: &Scenario,
    resolver: &mut ChartResolver,
) -> Checked<Helm> {
    let target = target(&helm, scenario, resolver)?;
    let is_built_in = match &target {
        Target::Tenant(_) => scenario.own_tenant.is_none(),
        Target::Other(other) => other.chart == Chart::BuiltIn,
    };
    let retries = (helm.retries).map(|text| whole_number(&text, "retries", &(0..=20)));
    Ok(Helm {
        target,
        values: match is_built_in {
            true => values::built_in(helm.values, &scenario.workers)?,
            false => values::own(helm.values)?,
        },
        wait: wait(&helm.wait)?,
        timeout: timeout(&helm.timeout)?,
        retries: retries.transpose()?.unwrap_or(0),
        outcome: optional(&helm.outcome)?.unwrap_or(HelmOutcome::Deployed),
    })
}

pub(super) fn wait(text: &Option<Text>) -> Checked<WaitStrategy> {
    Ok(optional(text)?.unwrap_or(WaitStrategy::Watcher))
}

pub(super) fn timeout(text: &Option<Text>) -> Checked<Duration> {
    (text.as_ref()).map_or(Ok(TIMEOUT), |text| duration(text, "timeout"))
}

fn target(helm: &raw::Helm, scenario: &Scenario, resolver: &mut ChartResolver) -> Checked<Target> {
    let chart = match &helm.chart {
        Some(path) => Some((
            path,
            resolver.chart(path, helm.git.as_ref().map(|it| &it.value))?,
        )),
        None => refuse(helm.git.as_ref(), "git", "a step that names no `chart`").map(|()| None)?,
    };
    let Some(name) = &helm.release else {
        for (key, text) in [("namespace", &helm.namespace), ("cluster", &helm.cluster)] {
            let context = "the tenant's own release; name another in `release`";
            refuse(text.as_ref().map(|it| &it.0), key, context)?;
        }
        return match chart {
            Some((path, chart)) if chart == Chart::BuiltIn || scenario.own_tenant.is_none() => {
                Err(path.problem(
                    "this chart needs a `release` of its own, unless `tenant.chart` makes it the tenant",
                ))
            }
            chart => Ok(Target::Tenant(chart.map(|(_, chart)| chart))),
        };
    };
    let id = tenant::release(Some(name), helm.namespace.as_ref())?;
    let cluster = optional(&helm.cluster)?.unwrap_or(scenario.workers.join);
    if cluster == Cluster::Management && id == scenario.tenant_layout().release {
        return Err(name.problem(
            "that is the tenant's release; to change it, leave out `release`, `namespace` and `cluster`",
        ));
    }
    let (path, chart) = chart.ok_or_else(|| name.problem("a `release` needs its `chart`"))?;
    if chart == Chart::BuiltIn && cluster != Cluster::Management {
        return Err(path.problem("the built-in chart needs `cluster: management`"));
    }
    Ok(Target::Other(OtherRelease { cluster, id, chart }))
}
