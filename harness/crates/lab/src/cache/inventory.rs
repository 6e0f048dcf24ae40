//! What the cache holds, and dropping the least recently used of it.

use std::{
    env, fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, anyhow};
use muster_core::units::Size;

use super::{RUNS, snapshot};

pub const LIMIT_VARIABLE: &str = "MUSTER_CACHE_LIMIT";
const DEFAULT_LIMIT: Size = Size::gib(20);

/// Marks a directory of reports as one that muster chose, and so may remove.
pub const RUN_MARK: &str = ".muster-run";
const ENTRY_MARK: &str = "muster-entry.json";
const PARTIAL_MARK: &str = ".muster-partial";

/// Each section, with the file that shows a directory in it to be muster's own.
pub const SECTIONS: [(&str, &str); 8] = [
    ("downloads", ENTRY_MARK),
    ("tools", ENTRY_MARK),
    ("guests", ENTRY_MARK),
    ("images", ENTRY_MARK),
    ("registry", ENTRY_MARK),
    ("partial", PARTIAL_MARK),
    (snapshot::DIR, snapshot::RECORD),
    (RUNS, RUN_MARK),
];

pub struct Entry {
    pub section: &'static str,
    /// On disk: holes do not count.
    pub size: Size,
    path: PathBuf,
    last_used: SystemTime,
}

impl Entry {
    pub fn remove(&self) -> Result<()> {
        fs::remove_dir_all(&self.path)
            .with_context(|| format!("cannot remove {}", self.path.display()))
    }
}

pub fn limit() -> Result<Size> {
    let Some(text) = env::var_os(LIMIT_VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_LIMIT);
    };
    text.to_string_lossy()
        .parse()
        .map_err(|problem| anyhow!("{LIMIT_VARIABLE}: {problem}"))
}

/// Least recently used first.
pub fn entries(root: &Path) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (section, mark) in SECTIONS {
        let own = children(&root.join(section))
            .filter(|(path, metadata)| metadata.is_dir() && path.join(mark).is_file());
        entries.extend(own.map(|(path, metadata)| Entry {
            section,
            size: size_of(&path),
            last_used: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            path,
        }));
    }
    entries.sort_by_key(|entry| entry.last_used);
    entries
}

/// Removes entries until the rest fit `limit`, but none used since `spare_since`. Returns the rest.
pub fn trim(root: &Path, limit: Size, spare_since: SystemTime) -> Result<Size> {
    let entries = entries(root);
    let mut total: Size = entries.iter().map(|entry| entry.size).sum();
    for entry in entries.iter().filter(|entry| entry.last_used < spare_since) {
        if total <= limit {
            break;
        }
        entry.remove()?;
        total = Size::from_bytes(total.bytes() - entry.size.bytes());
    }
    Ok(total)
}

fn size_of(dir: &Path) -> Size {
    let size = |(path, metadata): (PathBuf, fs::Metadata)| {
        if metadata.is_dir() {
            size_of(&path)
        } else {
            Size::from_bytes(metadata.blocks() * 512)
        }
    };
    children(dir).map(size).sum()
}

/// Does not follow links.
fn children(dir: &Path) -> impl Iterator<Item = (PathBuf, fs::Metadata)> + use<> {
    let listing = fs::read_dir(dir).into_iter().flatten().flatten();
    listing.filter_map(|child| Some((child.path(), child.metadata().ok()?)))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn at(seconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    #[test]
    fn the_least_recently_used_go_first_and_strangers_never() {
        let cache = tempfile::tempdir().unwrap();
        let dirs = [
            ("tools/users-own", "notes.txt"),
            ("snapshots/old", snapshot::RECORD),
            ("runs/newer", RUN_MARK),
            ("tools/in-use", ENTRY_MARK),
        ];
        for ((dir, file), used) in dirs.into_iter().zip(1..) {
            let dir = cache.path().join(dir);
            fs::create_dir_all(&dir).unwrap();
            let noise: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..))
                .take(1 << 20)
                .collect();
            fs::File::create(dir.join(file))
                .and_then(|mut file| {
                    std::io::Write::write_all(&mut file, &noise)?;
                    file.sync_all()
                })
                .unwrap();
            fs::File::open(dir).unwrap().set_modified(at(used)).unwrap();
        }
        let left_under = |limit: &str| {
            trim(cache.path(), limit.parse().unwrap(), at(4)).unwrap();
            dirs.map(|(dir, _)| cache.path().join(dir).exists())
        };
        assert_eq!(left_under("3.5MiB"), [true, true, true, true]);
        assert_eq!(left_under("2.5MiB"), [true, false, true, true]);
        assert_eq!(left_under("1KiB"), [true, false, false, true]);
    }
}
