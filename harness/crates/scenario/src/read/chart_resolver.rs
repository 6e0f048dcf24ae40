//! Finds the charts and the other files that one scenario file names, and reads each chart once.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use muster_images::registry::RemoteChart;
use muster_scenarios::CHART_FILES;
use serde_json::Value;

use super::{source, steps::refuse};
use crate::{
    chart::{
        BUILT_IN, Chart, Contents, Revision, Source,
        bounds::Bounds,
        dependencies, dir,
        files::{Files, Tally, normal},
        git,
    },
    error::Checked,
    raw::{self, Text},
    scalar::is_plain_word,
};

/// By default, that of the built-in scenarios.
#[derive(Default)]
pub struct ChartResolver<'a> {
    /// The scenario's file, and the other directories that the command line allows.
    disk: Option<(&'a Path, &'a [PathBuf])>,
    read: BTreeMap<Source, Arc<Contents>>,
    tally: Tally,
    /// Whether a path that is not on the disk can name a chart of the catalogue.
    knows_catalogue: bool,
}

impl<'a> ChartResolver<'a> {
    pub fn beside(scenario: &'a Path, allowed: &'a [PathBuf]) -> Self {
        ChartResolver {
            disk: Some((scenario, allowed)),
            ..ChartResolver::default()
        }
    }

    /// For a step that was typed in this directory.
    pub fn typed_in(step: &'a Path) -> Self {
        ChartResolver {
            knows_catalogue: true,
            ..ChartResolver::beside(step, &[])
        }
    }

    /// `None` if the keys name no chart. The text is that of `chart`.
    pub fn chart<'k>(&mut self, keys: raw::ChartKeys<'k>) -> Checked<Option<(&'k Text, Chart)>> {
        let (repository, version) = (
            keys.repository.map(|it| &it.0),
            keys.version.map(|it| &it.0),
        );
        let Some(name) = keys.chart else {
            let context = "a step that names no `chart`";
            refuse(keys.git, "git", context)?;
            refuse(repository, "repository", context)?;
            return refuse(version, "version", context).map(|()| None);
        };
        if repository.is_some() || name.as_str().contains("://") {
            refuse(keys.git, "git", "a chart from a registry or a repository")?;
            return Ok(Some((name, Chart::Remote(remote(name, &keys)?))));
        }
        refuse(
            version,
            "version",
            "a local chart; name its `repository` to download it",
        )?;
        Ok(Some((
            name,
            self.local_chart(name, keys.git.map(|it| &it.value))?,
        )))
    }

    /// The documents of a YAML file, without the empty ones.
    pub fn documents(&mut self, path: &Text) -> Checked<Vec<Value>> {
        let name = local(path)?;
        let unusable = |why: String| path.problem(format!("cannot use {name}: {why}"));
        let bytes = self
            .file(&name)
            .map_err(|error| unusable(format!("{error:#}")))?;
        source::documents(&bytes)
            .map_err(|problem| path.problem(problem.in_file(&name).to_string()))
    }

    fn file(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut files = match self.bounds()? {
            Some(bounds) => {
                ensure!(
                    bounds.admit(&bounds.dir.join(name))?.is_file(),
                    "it is not a file"
                );
                dir::read(name, &bounds, &mut self.tally)?
            }
            None => embedded(&normal(Path::new(name))?),
        };
        files.remove(Path::new("")).context("there is no such file")
    }

    fn local_chart(&mut self, path: &Text, git: Option<&raw::Git>) -> Checked<Chart> {
        if path.as_str() == BUILT_IN && git.is_none() {
            return Ok(Chart::BuiltIn);
        }
        let source = Source {
            path: local(path)?,
            git: git.map(revision).transpose()?,
        };
        let chart = self.contents(&source).and_then(|contents| {
            let chart = Chart::Own {
                source: source.clone(),
                contents,
            };
            chart.downloads().map(|_| chart)
        });
        chart.map_err(|error| {
            let at = source
                .git
                .as_ref()
                .map(|it| format!(" at {}", it.reference));
            let (name, at) = (&source.path, at.unwrap_or_default());
            path.problem(format!("cannot use the chart `{name}`{at}: {error:#}"))
        })
    }

    fn contents(&mut self, source: &Source) -> Result<Arc<Contents>> {
        if let Some(known) = self.read.get(source) {
            return Ok(known.clone());
        }
        let mut files = self.files(&source.path, source.git.as_ref())?;
        // As `helm dependency build` does, so that the chart's copy in the evidence is whole.
        for (dependency, number) in dependencies::lacking(&files).iter().zip(1..) {
            let Some(path) = dependency.local_path() else {
                continue;
            };
            let path = Path::new(&source.path).join(path).display().to_string();
            let found = self
                .files(&path, source.git.as_ref())
                .and_then(Contents::of);
            let found = found.with_context(|| format!("its dependency `{}`", dependency.name))?;
            let Contents::Dir(found) = found else {
                bail!("its dependency `{}` is not a directory", dependency.name);
            };
            let top = PathBuf::from(format!("charts/dependency-{number}"));
            files.extend(
                found
                    .into_iter()
                    .map(|(path, bytes)| (top.join(path), bytes)),
            );
        }
        let contents = Arc::new(Contents::of(files)?);
        self.read.insert(source.clone(), contents.clone());
        Ok(contents)
    }

    fn files(&mut self, path: &str, revision: Option<&Revision>) -> Result<Files> {
        let is_elsewhere = |bounds: &Bounds| {
            self.knows_catalogue && revision.is_none() && !bounds.dir.join(path).exists()
        };
        match (self.bounds()?.filter(|it| !is_elsewhere(it)), revision) {
            (Some(bounds), Some(revision)) => git::read(path, revision, &bounds, &mut self.tally),
            (Some(bounds), None) => dir::read(path, &bounds, &mut self.tally),
            (None, None) => Ok(embedded(&normal(Path::new(path))?)),
            (None, Some(_)) => bail!("a built-in scenario has no repository"),
        }
    }

    fn bounds(&self) -> Result<Option<Bounds>> {
        let bounds = self
            .disk
            .map(|(scenario, allowed)| Bounds::around(scenario, allowed));
        bounds.transpose()
    }
}

fn embedded(top: &Path) -> Files {
    let within = |(path, bytes): &(&str, &[u8])| {
        let name = Path::new(path).strip_prefix(top).ok()?;
        Some((name.to_owned(), bytes.to_vec()))
    };
    CHART_FILES.iter().filter_map(within).collect()
}

fn remote(chart: &Text, keys: &raw::ChartKeys) -> Checked<RemoteChart> {
    let text = chart.as_str();
    let (repository, name) = match (keys.repository, text.rsplit_once('/')) {
        (Some(repository), _) => (repository.as_str(), text),
        (None, Some(parts)) if text.starts_with("oci://") => parts,
        (None, _) => {
            return Err(
                chart.problem("give the chart's name here, and that address as its `repository`")
            );
        }
    };
    // As Helm takes it, in place of a `version`.
    let (name, tag) = name
        .split_once(':')
        .map_or((name, None), |(name, tag)| (name, Some(tag)));
    let version = keys.version.map(Text::as_str).or(tag);
    let version = version.ok_or_else(|| chart.problem("this chart needs its exact `version`"))?;
    RemoteChart::new(repository, name, version).map_err(|error| chart.problem(format!("{error:#}")))
}

fn local(path: &Text) -> Checked<String> {
    let text = path.as_str();
    if text.contains("://") {
        return Err(path.problem("muster downloads only charts for a scenario; name a local copy"));
    }
    if text.is_empty() || text.contains(char::is_control) {
        return Err(path.problem("expected a path here, on one line"));
    }
    Ok(text.to_owned())
}

fn revision(git: &raw::Git) -> Checked<Revision> {
    let reference = git.reference.as_str();
    // This leaves out options, and the forms that search messages or name a path.
    if !is_plain_word(&reference.replace(['/', '+', '~', '^'], "-")) {
        return Err((git.reference).problem(format!(
            "`{reference}` is not a tag, branch or commit, as in v1.2.0, origin/main or HEAD~1"
        )));
    }
    Ok(Revision {
        repository: local(&git.repository)?,
        reference: reference.to_owned(),
    })
}
