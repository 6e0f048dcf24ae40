//! The `helm` step.

use std::time::Duration;

use muster_core::Cluster;
use serde_json::Value;

use super::{
    chart_resolver::ChartResolver,
    steps::refuse,
    tenant,
    values::{self, SCALER_LIMIT},
    versions,
};
use crate::{
    Scenario,
    chart::Chart,
    error::Checked,
    model::helm::{Helm, HelmOutcome, OtherRelease, Target, WaitStrategy},
    raw::{self, Field, form, optional},
};

/// Helm's own default.
const TIMEOUT: Duration = Duration::from_secs(5 * 60);

pub fn has_scaler(values: &Value) -> bool {
    values.pointer(SCALER_LIMIT).is_some_and(Value::is_u64)
}

pub fn step(helm: raw::Helm, scenario: &Scenario, resolver: &mut ChartResolver) -> Checked<Helm> {
    let target = target(&helm, scenario, resolver)?;
    let is_built_in = match &target {
        Target::Tenant(_) => scenario.own_tenant.is_none(),
        Target::Other(other) => other.chart == Chart::BuiltIn,
    };
    let values = values::with_files(helm.values_files.as_deref(), helm.values, resolver)?;
    if let Target::Other(_) = target {
        let version = helm.kubernetes_version.as_ref().map(|it| &it.0);
        refuse(
            version,
            "kubernetesVersion",
            "another release than the tenant's",
        )?;
    }
    let retries = (helm.retries).map(|text| text.number("retries"));
    Ok(Helm {
        target,
        values: if is_built_in {
            values::built_in(values, &scenario.workers)?
        } else {
            values::own(values)?
        },
        kubernetes_version: versions::optional(&helm.kubernetes_version)?,
        wait: wait(&helm.wait)?,
        timeout: timeout(&helm.timeout)?,
        retries: retries.transpose()?.unwrap_or(0),
        outcome: optional(&helm.outcome)?.unwrap_or(HelmOutcome::Deployed),
    })
}

pub fn wait(text: &Option<Field<WaitStrategy>>) -> Checked<WaitStrategy> {
    Ok(optional(text)?.unwrap_or(WaitStrategy::Watcher))
}

pub fn timeout(text: &Option<Field<form::Duration>>) -> Checked<Duration> {
    (text.as_ref()).map_or(Ok(TIMEOUT), |text| text.duration("timeout"))
}

fn target(helm: &raw::Helm, scenario: &Scenario, resolver: &mut ChartResolver) -> Checked<Target> {
    let chart = resolver.chart(helm.chart_keys())?;
    let Some(name) = &helm.release else {
        for (key, text) in [
            ("namespace", helm.namespace.as_deref()),
            ("cluster", helm.cluster.as_deref()),
        ] {
            let context = "the tenant's own release; name another in `release`";
            refuse(text.map(|it| &it.0), key, context)?;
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
    let id = tenant::release(Some(name), helm.namespace.as_deref())?;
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
