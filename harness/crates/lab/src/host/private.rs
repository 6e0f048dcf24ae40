//! Files that hold a lab's keys.

use std::{fs::File, io::Write, os::unix::fs::OpenOptionsExt, path::Path};

use anyhow::{Context, Result};

/// Writes a file that only its owner can read.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let file = File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path);
    file.and_then(|mut file| file.write_all(contents.as_ref()))
        .with_context(|| format!("cannot write {}", path.display()))
}
