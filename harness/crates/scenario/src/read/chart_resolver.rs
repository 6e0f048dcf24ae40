//! Finds the charts that one scenario file names, and reads each once.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail};
use muster_scenarios::CHART_FILES;

use crate::{
    chart::{
        BUILT_IN, Chart, Contents, Revision, Source,
        bounds::Bounds,
        dir,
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
}

impl<'a> ChartResolver<'a> {
    pub fn beside(scenario: &'a Path, allowed: &'a [PathBuf]) -> Self {
        ChartResolver {
            disk: Some((scenario, allowed)),
            ..ChartResolver::default()
        }
    }

    pub fn chart(&mut self, path: &Text, git: Option<&raw::Git>) -> Checked<Chart> {
        if path.as_str() == BUILT_IN && git.is_none() {
            return Ok(Chart::BuiltIn);
        }
        let source = Source {
            path: local(path)?,
            git: git.map(revision).transpose()?,
        };
        let contents = self.contents(&source).map_err(|error| {
            let at = source
                .git
                .as_ref()
                .map(|it| format!(" at {}", it.reference));
            let (name, at) = (&source.path, at.unwrap_or_default());
            path.problem(format!("cannot use the chart `{name}`{at}: {error:#}"))
        })?;
        Ok(Chart::Own { source, contents })
    }

    fn contents(&mut self, source: &Source) -> Result<Arc<Contents>> {
        if let Some(known) = self.read.get(source) {
            return Ok(known.clone());
        }
        let bounds = (self.disk).map(|(scenario, allowed)| Bounds::around(scenario, allowed));
        let (path, tally) = (&source.path, &mut self.tally);
        let files = match (bounds.transpose()?, &source.git) {
            (Some(bounds), Some(revision)) => git::read(path, revision, &bounds, tally)?,
            (Some(bounds), None) => dir::read(path, &bounds, tally)?,
            (None, None) => embedded(&normal(Path::new(path))?),
            (None, Some(_)) => bail!("a built-in scenario has no repository"),
        };
        let contents = Arc::new(Contents::of(files)?);
        self.read.insert(source.clone(), contents.clone());
        Ok(contents)
    }
}

fn embedded(top: &Path) -> Files {
    let within = |(path, bytes): &(&str, &[u8])| {
        let name = Path::new(path).strip_prefix(top).ok()?;
        Some((name.to_owned(), bytes.to_vec()))
    };
    CHART_FILES.iter().filter_map(within).collect()
}

fn local(path: &Text) -> Checked<String> {
    let text = path.as_str();
    if text.contains("://") {
        return Err(path.problem("muster downloads nothing for a scenario; name a local copy"));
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
