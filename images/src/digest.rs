//! SHA-256 digests, in lowercase hexadecimal.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

const KEY_LENGTH: usize = 16;

pub fn of_bytes(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub fn of_file(path: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    File::open(path)
        .and_then(|file| io::copy(&mut BufReader::with_capacity(1 << 18, file), &mut hasher))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(format!("{:x}", hasher.finalize()))
}

/// One digest for several files, given by name and SHA-256.
pub fn of_listing<'a>(files: impl IntoIterator<Item = (&'a Path, &'a str)>) -> String {
    let line = |(name, sha256): (&Path, &str)| format!("{sha256}  {}\n", name.display());
    let sorted = BTreeMap::from_iter(files);
    of_bytes(sorted.into_iter().map(line).collect::<String>().as_bytes())
}

/// A short name for whatever is made from these inputs.
pub fn key<'a>(inputs: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for input in inputs {
        hasher.update((input.len() as u64).to_le_bytes());
        hasher.update(input);
    }
    format!("{:.KEY_LENGTH$x}", hasher.finalize())
}

pub fn verify(path: &Path, expected: &str) -> Result<()> {
    let actual = of_file(path)?;
    ensure!(
        actual.eq_ignore_ascii_case(expected),
        "its SHA-256 is {actual}, not {expected}"
    );
    Ok(())
}

/// Reads either a lone digest or the output of `sha256sum`.
pub fn checksum_of<'a>(asset: &str, checksums: &'a str) -> Option<&'a str> {
    checksums.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        let digest = words.next().filter(|word| word.len() == 64)?;
        let is_asset = |path: &str| path.rsplit(['*', '/']).next() == Some(asset);
        words.next().is_none_or(is_asset).then_some(digest)
    })
}
