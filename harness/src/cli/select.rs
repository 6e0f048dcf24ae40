//! Finds the scenarios that a command line means.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use muster_scenarios::CATALOGUE;

use super::replay;
use crate::{scenario::Scenario, terms::unknown_word};

const DEFAULT_TAG: &str = "core";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// Where `muster new` and the catalogue expect it, beside the scenarios.
const SCHEMA_FILE: &str = "schema.json";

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
    /// The names of those that were given one by one, and not by a folder or a tag.
    pub by_name: BTreeSet<String>,
    pub files: Files,
}

/// The file of each scenario that is not built in, by name.
type Files = BTreeMap<String, PathBuf>;

/// Each scenario once. One that is named always runs; tags choose from folders or the catalogue.
pub fn for_run(
    names: &[PathBuf],
    all: bool,
    tags: &[String],
    chart_folders: &[PathBuf],
) -> Result<Selection> {
    let (folders, singles): (Vec<_>, Vec<_>) =
        names.iter().cloned().partition(|name| is_folder(name));
    let default = [DEFAULT_TAG.to_owned()];
    let nothing_asked = names.is_empty() && !all && tags.is_empty();
    let tags = if nothing_asked { &default } else { tags };
    let mut files = Files::new();
    let (mut candidates, mut pool) = (
        load_all(&singles, chart_folders, &mut files)?,
        load_all(&folders, chart_folders, &mut files)?,
    );
    let by_name = candidates.iter().map(|it| it.name.clone()).collect();
    if all || (folders.is_empty() && !tags.is_empty()) {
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
    })
}

fn is_folder(name: &Path) -> bool {
    name.is_dir() && built_in(name).is_none() && replay::files_in(name).len() != 1
}

/// Reports every bad one, and not only the first.
pub fn named(names: &[PathBuf], chart_folders: &[PathBuf]) -> Result<Vec<Scenario>> {
    load_all(names, chart_folders, &mut Files::new())
}

fn load_all(
    names: &[PathBuf],
    chart_folders: &[PathBuf],
    files: &mut Files,
) -> Result<Vec<Scenario>> {
    let (mut scenarios, mut problems) = (Vec::new(), Vec::new());
    for loaded in names
        .iter()
        .flat_map(|name| load(name, chart_folders, files))
    {
        match loaded {
            Ok(cells) => scenarios.extend(cells),
            Err(problem) => problems.push(format!("{problem:#}")),
        }
    }
    ensure!(problems.is_empty(), problems.join("\nerror: "));
    Ok(scenarios)
}

/// A built-in name wins over a path, which can be written `./NAME`.
fn load(name: &Path, chart_folders: &[PathBuf], files: &mut Files) -> Vec<Result<Vec<Scenario>>> {
    let mut file = |path: &Path| {
        let cells = Scenario::load_allowing(path, chart_folders)?;
        files.extend(cells.iter().map(|it| (it.name.clone(), path.to_owned())));
        Ok(cells)
    };
    if let Some(found) = built_in(name) {
        return vec![found];
    }
    let recorded = replay::files_in(name);
    if !recorded.is_empty() {
        // Repeats of a scenario each have a copy.
        let (mut all, mut seen) = (
            Vec::from_iter(recorded.iter().map(|it| file(it))),
            BTreeSet::new(),
        );
        for cells in all.iter_mut().flatten() {
            cells.retain(|cell: &Scenario| seen.insert(cell.name.clone()));
        }
        return all;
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

/// A whole entry of the catalogue, or one of its cells.
fn built_in(name: &Path) -> Option<Result<Vec<Scenario>>> {
    let wanted = name.to_str()?;
    let family = wanted.split('.').next()?;
    let (_, text) = CATALOGUE.iter().find(|(known, _)| *known == family)?;
    let mut cells = match Scenario::parse_all(text, family) {
        Ok(cells) if wanted != family => cells,
        whole => return Some(whole.map_err(Into::into)),
    };
    let names = Vec::from_iter(cells.iter().map(|cell| cell.name.clone()));
    let has_matrix = cells.iter().any(|it| it.cell.is_some());
    cells.retain(|cell| cell.name == wanted);
    if !cells.is_empty() {
        return Some(Ok(cells));
    }
    let is_file = name.exists() || EXTENSIONS.iter().any(|it| wanted.ends_with(it));
    (has_matrix && !is_file).then(|| Err(anyhow!(unknown_word("cell", wanted, &names))))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut files: Vec<_> = listing.flatten().map(|entry| entry.path()).collect();
    files.retain(|path| {
        path.extension()
            .is_some_and(|found| EXTENSIONS.iter().any(|known| found == *known))
    });
    files.retain(|path| !path.ends_with(SCHEMA_FILE));
    files.sort();
    ensure!(
        !files.is_empty(),
        "{} holds no .yaml, .yml or .json file",
        folder.display()
    );
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_choose_from_folders_or_the_catalogue_and_never_drop_a_name() {
        let folder = tempfile::tempdir().unwrap();
        for (name, tag) in [("a", "mine"), ("b", "other")] {
            let text = format!("name: {name}\ntags: [{tag}]\nsteps: [start: workers]");
            fs::write(folder.path().join(name).with_extension("yml"), text).unwrap();
        }
        fs::write(folder.path().join(SCHEMA_FILE), muster_scenarios::SCHEMA).unwrap();
        let chosen = |names: &[&Path], tags: &[&str]| {
            let names: Vec<_> = names.iter().map(PathBuf::from).collect();
            let tags: Vec<_> = tags.iter().map(ToString::to_string).collect();
            Vec::from_iter(
                for_run(&names, false, &tags, &[])
                    .unwrap()
                    .scenarios
                    .into_iter()
                    .map(|scenario| scenario.name),
            )
        };
        let (folder, file) = (folder.path(), folder.path().join("b.yml"));
        let core = chosen(&[], &[]);
        assert!(core.contains(&"healthy-join".to_owned()) && core.len() < CATALOGUE.len());
        assert_eq!(chosen(&[folder, &file], &[]), ["b", "a"]);
        assert_eq!(chosen(&[folder], &["mine"]), ["a"]);
        let files = for_run(&[folder.into()], true, &[], &[]).unwrap().files;
        assert_eq!((files.len(), &files["b"]), (2, &file));
        assert_eq!(
            chosen(&[&file], &["core"]),
            [vec!["b".to_owned()], core].concat()
        );
    }

    #[test]
    fn evidence_gives_its_scenario_once_and_none_of_its_other_files() {
        let out = tempfile::tempdir().unwrap();
        let chosen = |folder: &Path| {
            let all = for_run(&[folder.into()], false, &[], &[])
                .unwrap()
                .scenarios;
            Vec::from_iter(all.into_iter().map(|it| it.name))
        };
        for (folder, name, workers) in [("a", "a", 1), ("a-2", "a", 2), ("b", "b", 1)] {
            let folder = out.path().join(folder);
            fs::create_dir(&folder).unwrap();
            let text =
                format!("name: {name}\nworkers: {{count: {workers}}}\nsteps: [start: workers]");
            fs::write(folder.join("scenario.yaml"), text).unwrap();
            fs::write(folder.join("observations.jsonl"), "").unwrap();
            fs::write(folder.join("versions.json"), "{}").unwrap();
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
