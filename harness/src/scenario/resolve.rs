//! From the written form to a checked scenario.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_saphyr::Spanned;

use super::error::{Checked, Problem};
use super::machines::{CONTROL_PLANE, WORKER};
use super::order::Progress;
use super::written::{self, Pairs, Text, optional};
use super::{ControlPlanes, Scenario, Step, Workers, steps};
use crate::terms::Cluster;

const MAX_NAME_LENGTH: usize = 100;
const MAX_STEPS: usize = 1000;

pub(super) fn scenario(file: written::Scenario) -> Checked<Scenario> {
    let planes = file.control_planes.unwrap_or_default();
    let workers = file.workers.unwrap_or_default();
    let mut shortfalls = Vec::new();
    let mut scenario = Scenario {
        name: label(&file.name, "name")?,
        about: file.about,
        source: file.source,
        tags: file
            .tags
            .iter()
            .flatten()
            .map(|tag| label(tag, "tag"))
            .collect::<Checked<_>>()?,
        from: optional(&file.from)?.unwrap_or_default(),
        control_planes: ControlPlanes {
            count: CONTROL_PLANE.count(planes.count)?,
            size: CONTROL_PLANE.size(planes.cpus, planes.memory, planes.disk, &mut shortfalls)?,
            vip: planes.vip.unwrap_or(false),
            talos_patches: talos_patches(planes.talos_patches)?,
        },
        workers: Workers {
            count: WORKER.count(workers.count)?,
            size: WORKER.size(workers.cpus, workers.memory, workers.disk, &mut shortfalls)?,
            token: optional(&workers.token)?,
            kubelet_args: kubelet_args(workers.kubelet_args.unwrap_or_default())?,
            join: optional(&workers.join)?.unwrap_or(Cluster::Tenant),
            talos_patches: talos_patches(workers.talos_patches)?,
        },
        steps: Vec::new(),
    };

    let count = file.steps.value.len();
    if !(1..=MAX_STEPS).contains(&count) {
        let message = format!("a scenario has from 1 to {MAX_STEPS} steps, but this has {count}");
        return Err(Problem::at(file.steps.referenced, message));
    }
    let mut progress = Progress::before_steps(&scenario);
    for step in file.steps.value {
        let at = step.referenced;
        let action = steps::action(step.value, at, &scenario)?;
        progress
            .take(&action)
            .map_err(|message| Problem::at(at, message))?;
        scenario.steps.push(Step {
            line: at.line(),
            action,
        });
    }
    for shortfall in shortfalls {
        shortfall.require_declared(&scenario)?;
    }
    Ok(scenario)
}

/// Names and tags become folder names, test names and command-line arguments.
fn label(text: &Text, noun: &str) -> Checked<String> {
    let label = text.as_str();
    if is_plain_word(label) && label.len() <= MAX_NAME_LENGTH {
        return Ok(label.into());
    }
    Err(text.problem(format!(
        "a {noun} has up to {MAX_NAME_LENGTH} ASCII letters, digits, `-`, `_` and `.`, and starts \
         with a letter or digit; `{label}` does not fit"
    )))
}

pub(super) fn is_plain_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Only talosctl knows what a patch may hold. This refuses what cannot be one at all.
fn talos_patches(patches: Option<Vec<Spanned<Value>>>) -> Checked<Vec<Value>> {
    let check = |patch: Spanned<Value>| match patch.value {
        Value::Object(_) | Value::Array(_) => Ok(patch.value),
        _ => Err(Problem::at(
            patch.referenced,
            "a Talos patch is written in place, as keys or a list of operations; \
             to use a file, pass --talos-patch",
        )),
    };
    patches.into_iter().flatten().map(check).collect()
}

fn kubelet_args(Pairs(pairs): Pairs) -> Checked<BTreeMap<String, String>> {
    let mut args = BTreeMap::new();
    for (key, value) in pairs {
        let flag = key.as_str().trim_start_matches('-');
        if !is_plain_word(flag) {
            return Err(key.problem(format!(
                "`{}` is not a flag name like max-pods",
                key.as_str()
            )));
        }
        if value.as_str().contains(char::is_control) {
            return Err(value.problem(format!(
                "the value of `{flag}` cannot hold a line break or another control character"
            )));
        }
        if args.insert(flag.into(), value.as_str().into()).is_some() {
            return Err(key.problem(format!("the key `{flag}` is repeated")));
        }
    }
    Ok(args)
}
