//! A run's folder of evidence. Text gets there only through a [`Redactor`], so that the folder can
//! be attached to a public issue.

mod history;
pub mod objects;
mod redact;
mod versions;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
pub use redact::{Redactor, replace_tokens};
pub use versions::Versions;

use crate::{observe::recording, scenario::Scenario};

pub const SCENARIO: &str = "scenario.yaml";

#[derive(Clone)]
pub struct Evidence {
    pub folder: PathBuf,
    pub redactor: Redactor,
}

impl Evidence {
    /// Its fingerprints match those of no other folder.
    pub fn new(folder: &Path) -> Result<Evidence> {
        Ok(Evidence {
            folder: folder.to_owned(),
            redactor: Redactor::new()?,
        })
    }

    /// Writes the file `name`, without its secrets.
    pub fn save(&self, name: &str, text: &str) -> Result<()> {
        self.write(name, &self.redactor.text(text))
    }

    /// Writes the scenario and its charts, so that the folder alone can replay it.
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
        let path = self.folder.join(name);
        let parent = path.parent().unwrap_or(&self.folder);
        fs::create_dir_all(parent)
            .with_context(|| format!("cannot create {}", parent.display()))?;
        Ok(path)
    }
}

/// The folder itself if it is a run's evidence, or else those in it that are.
pub fn folders_at(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_evidence = |folder: &Path| folder.join(recording::FILE).is_file();
    if is_evidence(folder) {
        return Ok(vec![folder.to_owned()]);
    }
    let listing = fs::read_dir(folder)
        .with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let mut folders = Vec::from_iter(listing.flatten().map(|entry| entry.path()));
    folders.retain(|folder| is_evidence(folder));
    folders.sort();
    Ok(folders)
}
