//! Files that muster finds in a directory, which may be a stranger's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Returns `path` if it leads to a plain file in `dir`. Nobody named that file, so a link must
/// not stand for another of the host's, nor for a pipe or a device that never ends.
pub fn file(dir: &Path, path: PathBuf) -> Result<PathBuf> {
    let real = |path: &Path| {
        (path.canonicalize()).with_context(|| format!("cannot read {}", path.display()))
    };
    let (target, name) = (real(&path)?, path.display());
    ensure!(
        target.starts_with(real(dir)?),
        "{name} leads out of its directory, to {}",
        target.display()
    );
    ensure!(target.is_file(), "{name} is not a plain file");
    Ok(path)
}
