//! What one argument stands for: a built-in name, evidence, a directory of scenarios or a file.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use muster_collect::files;
use muster_core::unknown_word;
use muster_lab::evidence::SCENARIO;
use muster_scenario::Scenario;
use muster_scenarios::CATALOGUE;

use super::replay;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// Where `muster new` and the catalogue expect it, beside the scenarios.
const SCHEMA_FILE: &str = "schema.json";

#[derive(Default)]
pub struct Loaded {
    pub scenarios: Vec<Scenario>,
    /// The file of each scenario that is not built in, by name.
    pub files: BTreeMap<String, PathBuf>,
    /// The directories of the runs that it replays.
    pub evidence: Vec<PathBuf>,
    /// Whether it gathers scenarios, and does not name one.
    pub is_dir: bool,
    problems: Vec<String>,
}

/// The error tells of every bad file, and not only the first.
pub fn all(names: &[PathBuf], chart_dirs: &[PathBuf]) -> Result<Vec<Loaded>> {
    let all: Vec<_> = names.iter().map(|name| one(name, chart_dirs)).collect();
    let problems: Vec<_> = all.iter().flat_map(|it| it.problems.clone()).collect();
    ensure!(problems.is_empty(), problems.join("\nerror: "));
    Ok(all)
}

/// A built-in name wins over a path, which can be written `./NAME`.
fn one(name: &Path, chart_dirs: &[PathBuf]) -> Loaded {
    let read = |file: &Path| Ok(Scenario::load_allowing(file, chart_dirs)?);
    let mut loaded = Loaded::default();
    if let Some(found) = built_in(name) {
        loaded.add(found, None);
    } else if name.is_dir() {
        loaded.evidence = replay::evidence_at(name);
        loaded.is_dir = loaded.evidence.len() != 1;
        if loaded.evidence.is_empty() {
            loaded.add_dir(name, read)
        } else {
            loaded.add_evidence(name, read)
        }
    } else if name.exists() || name.extension().is_some() || name.components().count() > 1 {
        loaded.add(read(name), Some(name));
    } else {
        let known: Vec<_> = CATALOGUE.iter().map(|(name, _)| name).collect();
        (loaded.problems).push(unknown_word("scenario", &name.to_string_lossy(), &known));
    }
    loaded
}

impl Loaded {
    fn add(&mut self, cells: Result<Vec<Scenario>>, file: Option<&Path>) {
        match cells {
            Ok(cells) => {
                let origin = |it: &Scenario| Some((it.name.clone(), file?.to_owned()));
                self.files.extend(cells.iter().filter_map(origin));
                self.scenarios.extend(cells);
            }
            Err(problem) => self.problems.push(format!("{problem:#}")),
        }
    }

    fn add_dir(&mut self, dir: &Path, read: impl Fn(&Path) -> Result<Vec<Scenario>>) {
        let files = match files_in(dir) {
            Ok(files) => files,
            Err(problem) => return self.add(Err(problem), None),
        };
        for file in files {
            let cells = match files::within(dir, file.clone()) {
                Ok(_) => read(&file),
                // A link may lead to a scenario, but an error must not quote any other file.
                Err(outside) if file.is_file() => read(&file).map_err(|_| {
                    anyhow!("{outside}, which is no valid scenario; name that file to learn why")
                }),
                Err(problem) => Err(problem),
            };
            self.add(cells, Some(&file));
        }
    }

    fn add_evidence(&mut self, top: &Path, read: impl Fn(&Path) -> Result<Vec<Scenario>>) {
        for file in self
            .evidence
            .iter()
            .map(|it| it.join(SCENARIO))
            .collect::<Vec<_>>()
        {
            let cells = files::within(top, file.clone()).and_then(|it| read(&it));
            self.add(cells, Some(&file));
        }
        // Repeats of a scenario each have a copy.
        let mut seen = BTreeSet::new();
        self.scenarios.retain(|it| seen.insert(it.name.clone()));
    }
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
    let names: Vec<_> = cells.iter().map(|cell| cell.name.clone()).collect();
    let has_matrix = cells.iter().any(|it| it.cell.is_some());
    cells.retain(|cell| cell.name == wanted);
    if !cells.is_empty() {
        return Some(Ok(cells));
    }
    let is_file = name.exists() || EXTENSIONS.iter().any(|it| wanted.ends_with(it));
    (has_matrix && !is_file).then(|| Err(anyhow!(unknown_word("cell", wanted, &names))))
}

fn files_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(dir).with_context(|| format!("cannot read {}", dir.display()))?;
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
        dir.display()
    );
    Ok(files)
}
