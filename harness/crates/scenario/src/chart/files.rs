//! A chart's bytes, and the limits that keep a stranger's chart cheap.

use std::{
    collections::BTreeMap,
    fmt, fs, io,
    path::{Component, Path, PathBuf},
};

use anyhow::{Result, bail, ensure};

/// Both count all the charts of one scenario file.
const MAX_BYTES: u64 = 128 << 20;
const MAX_ENTRIES: usize = 50_000;

pub const MANIFEST: &str = "Chart.yaml";
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// By path within the chart. The empty path stands for a chart that is one file.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

#[derive(PartialEq)]
pub enum Contents {
    Dir(Files),
    /// Only Helm unpacks it, and does so in memory.
    Archive(Vec<u8>),
}

impl Contents {
    pub fn of(mut files: Files) -> Result<Contents> {
        if let Some(bytes) = files.remove(Path::new("")) {
            ensure!(
                bytes.starts_with(&GZIP_MAGIC),
                "it is neither a directory nor a .tgz archive"
            );
            return Ok(Contents::Archive(bytes));
        }
        ensure!(!files.is_empty(), "there is nothing at that path");
        ensure!(
            files.contains_key(Path::new(MANIFEST)),
            "it has no {MANIFEST}"
        );
        Ok(Contents::Dir(files))
    }

    /// Each file's path in the chart, which is empty for an archive, and its bytes.
    pub fn files(&self) -> Vec<(&Path, &[u8])> {
        match self {
            Contents::Archive(bytes) => vec![(Path::new(""), bytes)],
            Contents::Dir(files) => (files.iter())
                .map(|(path, bytes)| (path.as_path(), bytes.as_slice()))
                .collect(),
        }
    }

    /// Makes the directory or the archive at `target`, whose parent must exist.
    pub fn write(&self, target: &Path) -> io::Result<()> {
        match self {
            Contents::Archive(bytes) => fs::write(target, bytes),
            Contents::Dir(files) => files.iter().try_for_each(|(path, bytes)| {
                let path = target.join(path);
                fs::create_dir_all(path.parent().unwrap_or(target))?;
                fs::write(path, bytes)
            }),
        }
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.files().into_iter().map(|(path, it)| (path, it.len()));
        f.debug_map().entries(sizes).finish()
    }
}

/// What has been read so far.
#[derive(Default)]
pub struct Tally {
    bytes: u64,
    entries: usize,
}

impl Tally {
    /// Counts a file, a directory or a link, before it is read.
    pub fn add(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.entries += 1;
        ensure!(
            self.bytes <= MAX_BYTES && self.entries <= MAX_ENTRIES,
            "the charts of one file may have {}MiB and {MAX_ENTRIES} files in all",
            MAX_BYTES >> 20
        );
        Ok(())
    }
}

/// Without `.` and `..`, for a tree that is not on the disk.
pub fn normal(path: &Path) -> Result<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => bail!("{} leads out of the repository", path.display()),
        }
    }
    Ok(plain)
}
