//! Finds the scenarios that a command line means.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use muster_scenarios::CATALOGUE;

use crate::{scenario::Scenario, terms::unknown_word};

const DEFAULT_TAG: &str = "core";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub fn catalogue() -> Result<Vec<Scenario>> {
    CATALOGUE
        .iter()
        .map(|(name, text)| Ok(Scenario::parse(text, name)?))
        .collect()
}

/// Each scenario once, in the order given. Tags narrow the choice.
pub fn for_run(names: &[PathBuf], all: bool, tags: &[String]) -> Result<Vec<Scenario>> {
    let mut candidates = named(names)?;
    if all || names.is_empty() {
        candidates.extend(catalogue()?);
    }
    let default = [DEFAULT_TAG.to_owned()];
    let tags = if names.is_empty() && !all && tags.is_empty() {
        &default
    } else {
        tags
    };
    let mut known: Vec<_> = candidates
        .iter()
        .flat_map(|scenario| scenario.tags.clone())
        .collect();
    known.sort();
    known.dedup();
    if let Some(tag) = tags.iter().find(|tag| !known.contains(tag)) {
        bail!(unknown_word("tag", tag, &known));
    }
    candidates
        .retain(|scenario| tags.is_empty() || tags.iter().any(|tag| scenario.tags.contains(tag)));

    let mut chosen: Vec<Scenario> = Vec::new();
    for scenario in candidates {
        match chosen.iter().find(|other| other.name == scenario.name) {
            None => chosen.push(scenario),
            // A report would take them for repeats of one.
            Some(other) => ensure!(
                other.to_yaml() == scenario.to_yaml(),
                "two different scenarios are named `{}`; rename one",
                other.name
            ),
        }
    }
    Ok(chosen)
}

/// Reports every bad one, and not only the first.
pub fn named(names: &[PathBuf]) -> Result<Vec<Scenario>> {
    let (mut scenarios, mut problems) = (Vec::new(), Vec::new());
    for loaded in names.iter().flat_map(|name| load(name)) {
        match loaded {
            Ok(scenario) => scenarios.push(scenario),
            Err(problem) => problems.push(format!("{problem:#}")),
        }
    }
    ensure!(problems.is_empty(), problems.join("\nerror: "));
    Ok(scenarios)
}

/// A built-in name wins over a path, which can be written `./NAME`.
fn load(name: &Path) -> Vec<Result<Scenario>> {
    let file = |path: &Path| Ok(Scenario::load(path)?);
    if let Some((name, text)) = CATALOGUE
        .iter()
        .find(|(known, _)| name.as_os_str() == *known)
    {
        return vec![Scenario::parse(text, name).map_err(Into::into)];
    }
    if name.is_dir() {
        return match files_in(name) {
            Ok(files) => files.iter().map(|path| file(path)).collect(),
            Err(problem) => vec![Err(problem)],
        };
    }
    if name.exists() || name.extension().is_some() || name.components().count() > 1 {
        return vec![file(name)];
    }
    let known: Vec<_> = CATALOGUE.iter().map(|(name, _)| name).collect();
    vec![Err(anyhow!(unknown_word(
        "scenario",
        &name.to_string_lossy(),
        &known
    )))]
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut files: Vec<_> = listing.flatten().map(|entry| entry.path()).collect();
    files.retain(|path| {
        path.extension()
            .is_some_and(|found| EXTENSIONS.iter().any(|known| found == *known))
    });
    files.sort();
    ensure!(
        !files.is_empty(),
        "{} holds no .yaml, .yml or .json file",
        folder.display()
    );
    Ok(files)
}
