//! The charts that a chart depends on, and does not hold in its `charts` directory.

use std::path::Path;

use anyhow::{Context, Result, bail};
use muster_core::yaml;
use muster_images::registry::RemoteChart;
use serde::Deserialize;

use super::files::{Files, MANIFEST};

const LOCK: &str = "Chart.lock";
const MAX_BYTES: usize = 1 << 20;

/// `Chart.yaml` and `Chart.lock` both have this form.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    name: String,
    dependencies: Vec<Dependency>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Dependency {
    pub name: String,
    version: String,
    repository: String,
}

/// Each has the version that `Chart.lock` gives it, if that does.
pub fn lacking(files: &Files) -> Vec<Dependency> {
    let mut lacking = manifest(files, Path::new(MANIFEST)).dependencies;
    let mut locked = manifest(files, Path::new(LOCK)).dependencies;
    lacking.retain(|it| !holds(files, &it.name));
    for wanted in &mut lacking {
        let is_same =
            |it: &Dependency| (&it.name, &it.repository) == (&wanted.name, &wanted.repository);
        if let Some(place) = locked.iter().position(is_same) {
            wanted.version = locked.remove(place).version;
        }
    }
    lacking
}

/// Helm has the better words for one that does not parse.
fn manifest(files: &Files, path: &Path) -> Manifest {
    let limits = yaml::within(yaml::MAX_NODES, MAX_BYTES);
    let parsed = files
        .get(path)
        .map(|bytes| serde_saphyr::from_slice_with_options(bytes, limits));
    parsed.and_then(Result::ok).unwrap_or_default()
}

fn holds(files: &Files, name: &str) -> bool {
    files.keys().any(|path| {
        let parts: Vec<_> = path.iter().filter_map(|it| it.to_str()).collect();
        match parts[..] {
            ["charts", _, MANIFEST] => manifest(files, path).name == name,
            // As `helm package` names it, or without the version.
            ["charts", archive] => archive.strip_prefix(name).is_some_and(|rest| {
                let version = rest.trim_start_matches(['-', 'v']);
                rest == ".tgz"
                    || (rest.ends_with(".tgz") && version.starts_with(|c: char| c.is_ascii_digit()))
            }),
            _ => false,
        }
    })
}

impl Dependency {
    /// From the chart's own directory.
    pub fn local_path(&self) -> Option<&str> {
        self.repository.strip_prefix("file://")
    }

    pub fn remote(&self) -> Result<RemoteChart> {
        let name = &self.name;
        if !self.repository.contains("://") {
            bail!("its dependency `{name}` is not in its charts directory, and has no address");
        }
        RemoteChart::new(&self.repository, name, &self.version).with_context(|| {
            format!("its dependency `{name}` is not in its charts directory (`helm dependency update` puts it there), and cannot be downloaded")
        })
    }
}
