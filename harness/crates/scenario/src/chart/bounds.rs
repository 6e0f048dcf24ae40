//! The directories that a scenario's charts may come from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub struct Bounds {
    /// The scenario's own.
    pub dir: PathBuf,
    allowed: Vec<PathBuf>,
}

impl Bounds {
    pub fn around(scenario: &Path, allowed: &[PathBuf]) -> Result<Bounds> {
        let dir = scenario.parent().filter(|it| *it != Path::new(""));
        let allowed = allowed.iter().map(|it| real(it));
        Ok(Bounds {
            dir: real(dir.unwrap_or(Path::new(".")))?,
            allowed: (allowed.collect::<Result<_>>()).context("--allow-charts-from")?,
        })
    }

    /// Where the path really leads, if that is within bounds.
    pub fn admit(&self, path: &Path) -> Result<PathBuf> {
        let real = real(path)?;
        let mut roots = self.allowed.iter().chain([&self.dir]);
        ensure!(
            roots.any(|root| real.starts_with(root)),
            "{} leads out of the scenario's directory, to {}; --allow-charts-from DIR permits that",
            path.strip_prefix(&self.dir).unwrap_or(path).display(),
            real.display()
        );
        Ok(real)
    }
}

fn real(path: &Path) -> Result<PathBuf> {
    (path.canonicalize()).with_context(|| format!("cannot find {}", path.display()))
}
