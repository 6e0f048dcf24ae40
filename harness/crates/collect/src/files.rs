//! Reads the files that users hand in, which may be a stranger's.

use std::io::Read;
use std::{
    fmt::Display,
    fs::File,
    io::{self, BufReader},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use muster_core::{Event, recording, text, units::Size};

/// A whole file as text. Errors call it `name`, and never quote it.
pub fn read(path: &Path, name: impl Display, limit: Size) -> Result<String> {
    decode(&whole(path, &name, limit)?, name)
}

pub fn decode(bytes: &[u8], name: impl Display) -> Result<String> {
    text::decode(bytes).map(String::from).map_err(|why| {
        let (line, column) = why.position();
        anyhow!("{name}:{line}:{column}: {why}")
    })
}

pub fn whole(path: &Path, name: impl Display, limit: Size) -> Result<Vec<u8>> {
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    whole_of(file, length_of(path), name, limit)
}

/// As [`whole`], for any input. `size` is zero where it is not known.
pub fn whole_of(input: impl Read, size: u64, name: impl Display, limit: Size) -> Result<Vec<u8>> {
    let too_large = || anyhow!("{name} is larger than the limit of {limit}");
    ensure!(size <= limit.bytes(), too_large());
    let mut bytes = Vec::with_capacity(size as usize);
    let read = input.take(limit.bytes() + 1).read_to_end(&mut bytes);
    read.with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() as u64 <= limit.bytes(), too_large());
    Ok(bytes)
}

pub fn length_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |it| it.len())
}

/// At most `limit` bytes of a file.
pub fn start_of(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    text::start_of(File::open(path)?, limit)
}

/// Returns `path` if it leads to a plain file in `dir`. Nobody named that file, so a link must
/// not stand for another of the host's, nor for a pipe or a device that never ends.
pub fn within(dir: &Path, path: PathBuf) -> Result<PathBuf> {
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

/// Hands over the events that a directory of evidence has recorded.
pub fn recorded_events(evidence: &Path, hear: impl FnMut(Duration, Event)) -> Result<()> {
    let path = evidence.join(recording::FILE);
    let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
    recording::read(BufReader::new(file), path.display(), hear)
}
