//! Checks the values that a scenario gives a chart, and fills in what they ask of the lab.

use muster_core::{units::parse_duration, unknown_word, words};
use serde_json::{Value, json};
use serde_saphyr::Spanned;

use super::chart_resolver::ChartResolver;
use crate::{
    Workers,
    error::{Checked, Problem},
    model::{facts::with_facts, helm::REPLICAS},
    raw::{Field, KubeYaml},
    scalar::MAX_DURATION,
};

pub const DEFAULTS: &str = include_str!("../../built-in-values.yaml");

pub const SCALER_LIMIT: &str = "/workers/scaler/maxReplicas";
pub const TIMEOUTS: [&str; 2] = [
    "/workers/healthCheck/startupTimeout",
    "/workers/scaler/provisionTimeout",
];
const MAX_UNHEALTHY: &str = "/workers/healthCheck/maxUnhealthy";
pub const TOKEN_JOB: &str = "/token/job";

words! {
    /// How the built-in chart gets the token into the tenant.
    TokenJob, "token.job" {
        /// By a Job that is a resource like the others.
        Ordinary = "ordinary",
        /// By a post-install and post-upgrade hook.
        PostHook = "post-hook",
        /// By a pre-install and pre-upgrade hook.
        PreHook = "pre-hook",
        /// By the Job that adds the join RBAC.
        WithRbac = "with-rbac",
    }
}

/// The values of the files and then the inline ones, merged as Helm merges its `--values`.
pub fn with_files(
    files: Option<&[Field]>,
    inline: Option<Spanned<KubeYaml>>,
    resolver: &mut ChartResolver,
) -> Checked<Option<Spanned<KubeYaml>>> {
    let Some(files @ [first, ..]) = files else {
        return Ok(inline);
    };
    let mut values = json!({});
    for file in files {
        for layer in resolver.documents(file)? {
            if !layer.is_object() {
                return Err(file.problem("a file of values holds keys and values"));
            }
            merge(&mut values, layer);
        }
    }
    let at = inline
        .as_ref()
        .map_or(first.0.referenced, |it| it.referenced);
    inline
        .into_iter()
        .for_each(|it| merge(&mut values, it.value.0));
    Ok(Some(Spanned::new(KubeYaml(values), at, at)))
}

/// As Helm lays one file of values over another.
pub fn merge(below: &mut Value, above: Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            for (key, value) in above {
                merge(below.entry(key).or_insert(Value::Null), value);
            }
        }
        (below, above) => *below = above,
    }
}

/// A chart's `values.yaml` need not list all its keys, so any is taken.
pub fn own(raw: Option<Spanned<KubeYaml>>) -> Checked<Value> {
    checked(raw, |values| {
        if values.is_object() {
            Ok(())
        } else {
            Err("`values` takes keys and values".into())
        }
    })
}

pub fn built_in(raw: Option<Spanned<KubeYaml>>, workers: &Workers) -> Checked<Value> {
    checked(raw, |values| {
        let defaults = serde_saphyr::from_str(DEFAULTS).unwrap_or_default();
        check_keys(values, &defaults, "values")?;
        check_token_job(values)?;
        check_counts(values, workers)?;
        check_max_unhealthy(values)?;
        TIMEOUTS
            .iter()
            .try_for_each(|path| respell_timeout(values, path))
    })
}

/// Those that the built-in tenant is first installed with.
pub fn first_built_in(raw: Option<Spanned<KubeYaml>>, workers: &Workers) -> Checked<Value> {
    if let Some(Spanned {
        value: KubeYaml(value),
        referenced,
        ..
    }) = &raw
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
    built_in(raw, workers)
}

fn checked(
    raw: Option<Spanned<KubeYaml>>,
    check: impl Fn(&mut Value) -> Result<(), String>,
) -> Checked<Value> {
    let Some(raw) = raw else {
        return Ok(json!({}));
    };
    let KubeYaml(mut values) = raw.value;
    check(&mut values)
        .and_then(|()| with_facts(&values, &|_| String::new()))
        .map_err(|message| Problem::at(raw.referenced, message))?;
    Ok(values)
}

/// Helm would ignore a misspelt key, and the scenario would test nothing.
fn check_keys(values: &Value, defaults: &Value, path: &str) -> Result<(), String> {
    let Some(known) = defaults.as_object() else {
        return Ok(());
    };
    let given = (values.as_object()).ok_or_else(|| format!("`{path}` takes keys and values"))?;
    // An empty map in the defaults takes any key.
    for (key, value) in given.iter().filter(|_| !known.is_empty()) {
        let unknown = || unknown_word("chart value", key, &known.keys().collect::<Vec<_>>());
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
        Some(job) => job.parse::<TokenJob>().map(drop),
        None => Ok(()),
    }
}

fn check_counts(values: &Value, workers: &Workers) -> Result<(), String> {
    let most = workers.for_tenant();
    for path in [REPLICAS, SCALER_LIMIT] {
        let fits = |count: &Value| count.as_u64().is_some_and(|it| it <= most.into());
        if (values.pointer(path)).is_some_and(|count| !count.is_null() && !fits(count)) {
            return Err(format!(
                "`{}` is a whole number up to {most}, the count of workers that join the tenant",
                dotted(path)
            ));
        }
    }
    Ok(())
}

fn check_max_unhealthy(values: &Value) -> Result<(), String> {
    let fits = |text: &str| {
        let number = text.strip_suffix('%').unwrap_or(text);
        (1..=3).contains(&number.len()) && number.bytes().all(|it| it.is_ascii_digit())
    };
    match values.pointer(MAX_UNHEALTHY).and_then(as_text) {
        Some(text) if !fits(&text) => Err(format!(
            "`{}` is a count or a share, as in 2 or 50%",
            dotted(MAX_UNHEALTHY)
        )),
        _ => Ok(()),
    }
}

/// The pool's definition takes no fraction, space or day, and would only refuse one in a lab.
fn respell_timeout(values: &mut Value, path: &str) -> Result<(), String> {
    let Some(value) = values.pointer_mut(path) else {
        return Ok(());
    };
    let Some(text) = as_text(value) else {
        return Ok(());
    };
    let timeout = parse_duration(&text).map_err(|why| format!("{}: {why}", dotted(path)))?;
    if timeout > MAX_DURATION {
        return Err(format!("`{}` is at most a day", dotted(path)));
    }
    let (seconds, millis) = (timeout.as_secs(), timeout.subsec_millis());
    *value = match (seconds, millis) {
        (..10_000, 0) => format!("{seconds}s"),
        _ => format!("{}m{}s{millis}ms", seconds / 60, seconds % 60),
    }
    .into();
    Ok(())
}

/// `None` for a null, which takes a value away.
fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

fn dotted(path: &str) -> String {
    path[1..].replace('/', ".")
}
