//! The `helm` step, and the values of the tenant's chart.

use std::time::Duration;

use serde_json::{Value, json};
use serde_saphyr::Spanned;

use super::error::{Checked, Problem};
use super::machines::whole_number;
use super::steps::duration;
use super::written::{self, optional};
use super::{Scenario, Workers};
use crate::terms::{unknown_word, words};

const DEFAULTS: &str = include_str!("../../chart/values.yaml");
/// Helm's own default.
const TIMEOUT: Duration = Duration::from_secs(5 * 60);

const REPLICAS: &str = "/workers/replicas";
const TOKEN_JOB: &str = "/token/job";
const TOKEN_JOBS: [&str; 4] = ["ordinary", "post-hook", "pre-hook", "with-rbac"];
const SCALER_LIMIT: &str = "/workers/scaler/maxReplicas";

/// An install or an upgrade of the tenant's release.
#[derive(Clone, Debug, PartialEq)]
pub struct Helm {
    /// A map, laid over the values so far.
    pub values: Value,
    pub wait: WaitStrategy,
    /// Not yet multiplied by the time scale.
    pub timeout: Duration,
    /// How many more upgrades follow while it fails.
    pub retries: u8,
    pub outcome: HelmOutcome,
}

words! {
    /// What Helm waits for before it runs the post hooks.
    WaitStrategy, "wait strategy" {
        Watcher = "watcher",
        Legacy = "legacy",
        HookOnly = "hookOnly",
    }
}

words! {
    /// How a release ends.
    HelmOutcome, "outcome" {
        Deployed = "deployed",
        Failed = "failed",
    }
}

impl Helm {
    /// The size that it gives the pool, if it gives one.
    pub fn replicas(&self) -> Option<u64> {
        self.values.pointer(REPLICAS)?.as_u64()
    }
}

pub(super) fn has_scaler(values: &Value) -> bool {
    values.pointer(SCALER_LIMIT).is_some_and(Value::is_u64)
}

pub(super) fn step(helm: written::Helm, scenario: &Scenario) -> Checked<Helm> {
    let timeout = helm.timeout.map(|text| duration(&text, "timeout"));
    let retries = (helm.retries).map(|text| whole_number(&text, "retries", &(0..=20)));
    Ok(Helm {
        values: values(helm.values, &scenario.workers)?,
        wait: optional(&helm.wait)?.unwrap_or(WaitStrategy::Watcher),
        timeout: timeout.transpose()?.unwrap_or(TIMEOUT),
        retries: retries.transpose()?.unwrap_or(0),
        outcome: optional(&helm.outcome)?.unwrap_or(HelmOutcome::Deployed),
    })
}

/// Those that the tenant is first installed with.
pub(super) fn first_values(tenant: Option<written::Tenant>, workers: &Workers) -> Checked<Value> {
    let written = tenant.map(|tenant| tenant.values);
    if let Some(Spanned {
        value, referenced, ..
    }) = &written
    {
        let refuse = |message| Err(Problem::at(*referenced, message));
        if value.pointer(REPLICAS).is_some() {
            return refuse(
                "a tenant begins without workers; set workers.replicas in a `helm` step",
            );
        }
        if value
            .pointer(TOKEN_JOB)
            .is_some_and(|job| job == "pre-hook")
        {
            return refuse("with a pre-hook the tenant never installs; try that in a `helm` step");
        }
    }
    values(written, workers)
}

fn values(written: Option<Spanned<Value>>, workers: &Workers) -> Checked<Value> {
    let Some(written) = written else {
        return Ok(json!({}));
    };
    let defaults = serde_saphyr::from_str(DEFAULTS).unwrap_or_default();
    check_keys(&written.value, &defaults, "values")
        .and_then(|()| check_token_job(&written.value))
        .and_then(|()| check_counts(&written.value, workers))
        .map_err(|message| Problem::at(written.referenced, message))?;
    Ok(written.value)
}

/// Helm would ignore a misspelt key, and the scenario would test nothing.
fn check_keys(values: &Value, defaults: &Value, path: &str) -> Result<(), String> {
    let Some(known) = defaults.as_object() else {
        return Ok(());
    };
    let given = (values.as_object()).ok_or_else(|| format!("`{path}` takes keys and values"))?;
    // An empty map in the defaults takes any key.
    for (key, value) in given.iter().filter(|_| !known.is_empty()) {
        let unknown = || unknown_word("chart value", key, &Vec::from_iter(known.keys()));
        let default = known.get(key).ok_or_else(unknown)?;
        check_keys(value, default, &format!("{path}.{key}"))?;
    }
    Ok(())
}

fn check_token_job(values: &Value) -> Result<(), String> {
    match values
        .pointer(TOKEN_JOB)
        .map(|job| job.as_str().unwrap_or_default())
    {
        Some(job) if !TOKEN_JOBS.contains(&job) => Err(unknown_word("token.job", job, &TOKEN_JOBS)),
        _ => Ok(()),
    }
}

fn check_counts(values: &Value, workers: &Workers) -> Result<(), String> {
    let most = workers.for_tenant();
    for path in [REPLICAS, SCALER_LIMIT] {
        let fits = |count: &Value| count.as_u64().is_some_and(|it| it <= most.into());
        if (values.pointer(path)).is_some_and(|count| !count.is_null() && !fits(count)) {
            return Err(format!(
                "`{}` is a whole number up to {most}, the count of workers that join the tenant",
                path[1..].replace('/', ".")
            ));
        }
    }
    Ok(())
}
