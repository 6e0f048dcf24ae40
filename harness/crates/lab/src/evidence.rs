//! A run's directory of evidence. Text gets there only through a [`Redactor`], so that the directory can
//! be attached to a public issue.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use muster_core::redact::Redactor;
use muster_scenario::Scenario;

pub const SCENARIO: &str = "scenario.yaml";

#[derive(Clone)]
pub struct Evidence {
    pub dir: PathBuf,
    pub redactor: Redactor,
}

impl Evidence {
    /// Its fingerprints match those of no other directory.
    pub fn new(dir: &Path) -> Result<Evidence> {
        Ok(Evidence {
            dir: dir.to_owned(),
            redactor: Redactor::new()?,
        })
    }

    /// Writes the file `name`, without its secrets.
    pub fn save(&self, name: &str, text: &str) -> Result<()> {
        self.write(name, &self.redactor.text(text))
    }

    /// Writes the scenario and its charts, so that the directory alone can replay it.
    pub fn save_scenario(&self, scenario: &Scenario) -> Result<()> {
        let (copy, charts) = scenario.with_charts_beside_it();
        for (name, contents) in charts {
            let path = self.place(&name)?;
            (contents.write(&path)).with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.write(SCENARIO, &self.redactor.with_other_tokens(&copy.to_yaml()))
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.place(name)?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    fn place(&self, name: &str) -> Result<PathBuf> {
        let path = self.dir.join(name);
        let parent = path.parent().unwrap_or(&self.dir);
        fs::create_dir_all(parent)
            .with_context(|| format!("cannot create {}", parent.display()))?;
        Ok(path)
    }
}
