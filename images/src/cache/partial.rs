//! The directory in which an entry's downloads outlast a failed or killed build.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Cache, Slot, mark_used};

const SECTION: &str = "partial";
/// Shows cleaning and eviction that the directory is muster's own.
const MARK: &str = ".muster-partial";

/// Only a build of the entry may open this, as the build's lock is what keeps writers apart.
pub struct Partial {
    dir: PathBuf,
}

impl Partial {
    pub fn open(cache: &Cache, slot: &Slot) -> Result<Self> {
        let dir = Self::location(cache, slot);
        fs::create_dir_all(&dir)
            .and_then(|()| fs::write(dir.join(MARK), ""))
            .with_context(|| format!("cannot create {}", dir.display()))?;
        mark_used(&dir);
        Ok(Self { dir })
    }

    pub fn location(cache: &Cache, slot: &Slot) -> PathBuf {
        let name = format!("{}-{}", slot.section, slot.name);
        cache.root.join(SECTION).join(name)
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }
}

impl Drop for Partial {
    /// The directory stays only if it holds something to resume.
    fn drop(&mut self) {
        let mut children = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        if children.all(|child| child.file_name() == MARK) {
            let _ = fs::remove_dir_all(&self.dir);
        }
    }
}
