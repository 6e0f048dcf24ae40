//! A chart that a scenario names. It is read with the scenario and held in memory, so that a bad
//! path costs no lab, and Helm sees nothing of the host but a copy.

pub mod bounds;
pub mod dependencies;
pub mod dir;
pub mod files;
pub mod git;

use std::{fmt, sync::Arc};

use anyhow::Result;
pub use files::Contents;
use muster_images::registry::RemoteChart;

/// What `chart` says for the chart that muster brings. A directory of that name is `./built-in`.
pub const BUILT_IN: &str = "built-in";

#[derive(Clone, Debug, PartialEq)]
pub enum Chart {
    BuiltIn,
    Own {
        source: Source,
        contents: Arc<Contents>,
    },
    Remote(RemoteChart),
}

/// Where a chart is, as the scenario has it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    /// From the scenario's directory, or from the top of the repository.
    pub path: String,
    pub git: Option<Revision>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision {
    /// From the scenario's directory.
    pub repository: String,
    pub reference: String,
}

impl Chart {
    /// What has to be downloaded for it: the chart itself, or the dependencies that it lacks.
    pub fn downloads(&self) -> Result<Vec<RemoteChart>> {
        match self {
            Chart::BuiltIn => Ok(Vec::new()),
            Chart::Remote(chart) => Ok(vec![chart.clone()]),
            Chart::Own { contents, .. } => match &**contents {
                // Helm packs a chart with its dependencies.
                Contents::Archive(_) => Ok(Vec::new()),
                Contents::Dir(files) => dependencies::lacking(files)
                    .iter()
                    .map(|it| it.remote())
                    .collect(),
            },
        }
    }
}

impl fmt::Display for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = match self {
            Chart::BuiltIn => return f.write_str(BUILT_IN),
            Chart::Remote(chart) => return chart.fmt(f),
            Chart::Own { source, .. } => source,
        };
        f.write_str(&source.path)?;
        match &source.git {
            Some(git) => write!(f, " at {} of {}", git.reference, git.repository),
            None => Ok(()),
        }
    }
}
