//! Finds the scenarios that a command line means.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::{Result, bail, ensure};
use muster_core::unknown_word;
use muster_scenario::Scenario;
use muster_scenarios::CATALOGUE;

use super::{load, replay::Recorded};

const DEFAULT_TAG: &str = "core";

/// A scenario of the catalogue, or one cell of its matrix.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuiltIn {
    /// What `muster run` takes to run just this one.
    pub name: String,
    /// What `--tag` selects it by.
    pub tags: Vec<String>,
    /// Whether the `debian` guest would skip it.
    pub needs_talos: bool,
}

/// Lists the catalogue, so that a test runner can make a test of each entry.
pub fn built_in_scenarios() -> Result<Vec<BuiltIn>, String> {
    let describe = |scenario: Scenario| BuiltIn {
        needs_talos: scenario.talos_feature().is_some(),
        name: scenario.name,
        tags: scenario.tags,
    };
    let all = catalogue().map_err(|error| error.to_string())?;
    Ok(all.into_iter().map(describe).collect())
}

pub fn catalogue() -> Result<Vec<Scenario>> {
    let files = CATALOGUE
        .iter()
        .map(|(name, text)| Scenario::parse_all(text, name));
    Ok(files.collect::<Result<Vec<_>, _>>()?.concat())
}

pub struct Selection {
    pub scenarios: Vec<Scenario>,
    /// The names of those that were given one by one, and not by a directory or a tag.
    pub by_name: BTreeSet<String>,
    /// The file of each that is not built in, by name.
    pub files: BTreeMap<String, PathBuf>,
    pub recorded: Recorded,
}

/// Each scenario once. One that is named always runs; tags choose from directories or the catalogue.
pub fn for_run(
    names: &[PathBuf],
    all: bool,
    tags: &[String],
    chart_dirs: &[PathBuf],
) -> Result<Selection> {
    let default = [DEFAULT_TAG.to_owned()];
    let nothing_asked = names.is_empty() && !all && tags.is_empty();
    let tags = if nothing_asked { &default } else { tags };
    let loaded = load::all(names, chart_dirs)?;
    let recorded = Recorded::in_dirs(loaded.iter().flat_map(|it| &it.evidence));
    let files = loaded.iter().flat_map(|it| it.files.clone()).collect();
    let (dirs, singles): (Vec<_>, Vec<_>) = loaded.into_iter().partition(|it| it.is_dir);
    let has_catalogue = all || (dirs.is_empty() && !tags.is_empty());
    let [mut pool, mut candidates] = [dirs, singles].map(|all| {
        all.into_iter()
            .flat_map(|it| it.scenarios)
            .collect::<Vec<_>>()
    });
    let by_name = candidates.iter().map(|it| it.name.clone()).collect();
    if has_catalogue {
        pool.extend(catalogue()?);
    }
    let known: BTreeSet<_> = candidates
        .iter()
        .chain(&pool)
        .flat_map(|scenario| &scenario.tags)
        .collect();
    if let Some(tag) = tags.iter().find(|tag| !known.contains(tag)) {
        bail!(unknown_word("tag", tag, &Vec::from_iter(known)));
    }
    pool.retain(|scenario| tags.is_empty() || tags.iter().any(|tag| scenario.tags.contains(tag)));
    candidates.extend(pool);

    let mut chosen: Vec<Scenario> = Vec::new();
    for scenario in candidates {
        match chosen.iter().find(|other| other.name == scenario.name) {
            None => chosen.push(scenario),
            // A report would take them for repeats of one.
            Some(other) => ensure!(
                other.to_yaml() == scenario.to_yaml() && other.charts().eq(scenario.charts()),
                "two different scenarios are named `{}`; rename one",
                other.name
            ),
        }
    }
    Ok(Selection {
        scenarios: chosen,
        by_name,
        files,
        recorded,
    })
}

/// All that these names stand for, in their order.
pub fn named(names: &[PathBuf], chart_dirs: &[PathBuf]) -> Result<Vec<Scenario>> {
    let loaded = load::all(names, chart_dirs)?.into_iter();
    Ok(loaded.flat_map(|it| it.scenarios).collect())
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use super::*;

    #[test]
    fn tags_choose_from_dirs_or_the_catalogue_and_never_drop_a_name() {
        let dir = tempfile::tempdir().unwrap();
        for (name, tag) in [("a", "mine"), ("b", "other")] {
            let text = format!("name: {name}\ntags: [{tag}]\nsteps: [start: workers]");
            fs::write(dir.path().join(name).with_extension("yml"), text).unwrap();
        }
        fs::write(dir.path().join("schema.json"), muster_scenarios::SCHEMA).unwrap();
        let chosen = |names: &[&Path], tags: &[&str]| {
            let names: Vec<_> = names.iter().map(PathBuf::from).collect();
            let tags: Vec<_> = tags.iter().map(ToString::to_string).collect();
            for_run(&names, false, &tags, &[])
                .unwrap()
                .scenarios
                .into_iter()
                .map(|scenario| scenario.name)
                .collect::<Vec<_>>()
        };
        let (dir, file) = (dir.path(), dir.path().join("b.yml"));
        let core = chosen(&[], &[]);
        assert!(core.contains(&"healthy-join".to_owned()) && core.len() < CATALOGUE.len());
        assert_eq!(chosen(&[dir, &file], &[]), ["b", "a"]);
        assert_eq!(chosen(&[dir], &["mine"]), ["a"]);
        let files = for_run(&[dir.into()], true, &[], &[]).unwrap().files;
        assert_eq!((files.len(), &files["b"]), (2, &file));
        assert_eq!(
            chosen(&[&file], &["core"]),
            [vec!["b".to_owned()], core].concat()
        );
    }

    #[test]
    fn evidence_gives_its_scenario_once_and_none_of_its_other_files() {
        let out = tempfile::tempdir().unwrap();
        let chosen = |dir: &Path| {
            let all = for_run(&[dir.into()], false, &[], &[]).unwrap().scenarios;
            all.into_iter().map(|it| it.name).collect::<Vec<_>>()
        };
        for (dir, name, workers) in [("a", "a", 1), ("a-2", "a", 2), ("b", "b", 1)] {
            let dir = out.path().join(dir);
            fs::create_dir(&dir).unwrap();
            let text =
                format!("name: {name}\nworkers: {{count: {workers}}}\nsteps: [start: workers]");
            fs::write(dir.join("scenario.yaml"), text).unwrap();
            fs::write(dir.join("observations.jsonl"), "").unwrap();
            fs::write(dir.join("versions.json"), "{}").unwrap();
        }
        fs::write(
            out.path().join("c.yaml"),
            "name: c\nsteps: [start: workers]",
        )
        .unwrap();
        assert_eq!(chosen(&out.path().join("b")), ["b"]);
        assert_eq!(chosen(out.path()), ["c"]);
        fs::write(out.path().join("report.json"), "{}").unwrap();
        assert_eq!(chosen(out.path()), ["a", "b"]);
    }
}
