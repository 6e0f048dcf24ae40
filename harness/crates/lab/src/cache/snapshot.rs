//! Snapshots of labs on disk. Each is built once, by whoever holds its lock, and never changes after.

use std::{
    collections::BTreeMap,
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use crate::host::lock::{Access, Lock};

pub const DIR: &str = "snapshots";
/// Empty while the snapshot is being built.
pub const RECORD: &str = "muster-snapshot.json";

/// The extension of a file that is there while a snapshot is being built, or if its run was killed.
const LOCK: &str = "muster-lock";

/// A kubelet's certificate lasts a year, and its renewal timer stands still in a snapshot.
/// Each of a lab's three layers is made from the one below, so their ages add up.
pub const LONGEST_LIFE: Duration = Duration::from_secs(120 * 24 * 3600);

pub enum Found<State> {
    Snapshot(Snapshot, State),
    BuildLock(BuildLock),
}

pub struct Snapshot {
    /// Holds a directory per node.
    pub dir: PathBuf,
    taken_at: SystemTime,
}

/// The sole right to build a snapshot. Dropping it removes what was not completed.
pub struct BuildLock {
    dir: PathBuf,
    _lock: Lock,
}

#[derive(Serialize, Deserialize)]
struct Record<State> {
    taken_at: SystemTime,
    /// What the lab holds outside its VMs.
    state: State,
    files: Stamps,
}

/// The length and modification time of each file. Hashing gigabytes would undo the warm start.
type Stamps = BTreeMap<PathBuf, (u64, SystemTime)>;

/// Waits, after calling `on_wait`, if another run is building this snapshot. One that is older
/// than `life` is rebuilt.
pub async fn look_up<State: DeserializeOwned>(
    cache: &Path,
    name: &str,
    life: Duration,
    on_wait: impl FnOnce(),
) -> Result<Found<State>> {
    let dir = cache.join(DIR).join(name);
    if let Some((snapshot, state)) = open(&dir, life) {
        return Ok(Found::Snapshot(snapshot, state));
    }
    let failed = || format!("cannot create {}", dir.display());
    fs::create_dir_all(cache.join(DIR)).with_context(failed)?;
    let build_lock = BuildLock {
        _lock: Lock::take(&dir.with_extension(LOCK), Access::Exclusive, on_wait).await?,
        dir: dir.clone(),
    };
    if let Some((built_meanwhile, state)) = open(&dir, life) {
        return Ok(Found::Snapshot(built_meanwhile, state));
    }
    start_afresh(&dir).with_context(failed)?;
    Ok(Found::BuildLock(build_lock))
}

/// Removes the snapshots whose runs were killed before they were complete.
pub fn clear_abandoned(cache: &Path) {
    let children = fs::read_dir(cache.join(DIR)).into_iter().flatten();
    for path in children.flatten().map(|child| child.path()) {
        if path.extension().is_some_and(|it| it == LOCK)
            && let Ok(Some(_lock)) = Lock::try_take(&path, Access::Exclusive)
        {
            let dir = path.with_extension("");
            drop(BuildLock { dir, _lock });
        }
    }
}

impl BuildLock {
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Declares the files in the directory complete.
    pub fn fill(self, state: impl Serialize) -> Result<()> {
        let record = Record {
            taken_at: SystemTime::now(),
            state,
            files: stamps(&self.dir)?,
        };
        Ok(fs::write(
            self.dir.join(RECORD),
            serde_json::to_vec(&record)?,
        )?)
    }
}

impl Drop for BuildLock {
    /// The lock's file goes last, as it is by that file that leftovers are found.
    fn drop(&mut self) {
        let is_whole = open::<IgnoredAny>(&self.dir, Duration::MAX).is_some();
        if !is_whole && self.dir.join(RECORD).is_file() {
            // What stays only wastes space, until the next build or `muster clean`.
            drop(fs::remove_dir_all(&self.dir));
        }
        drop(fs::remove_file(self.dir.with_extension(LOCK)));
    }
}

impl Snapshot {
    /// Makes the next look-up rebuild it, unless another run has done so already.
    pub fn discard(&self) {
        let current = open::<IgnoredAny>(&self.dir, Duration::MAX);
        if current.is_some_and(|(current, _)| current.taken_at == self.taken_at) {
            // If even this fails, the next restore fails too, and says why.
            drop(File::create(self.dir.join(RECORD)));
        }
    }
}

fn open<State: DeserializeOwned>(dir: &Path, life: Duration) -> Option<(Snapshot, State)> {
    let record: Record<State> = serde_json::from_slice(&fs::read(dir.join(RECORD)).ok()?).ok()?;
    let now = SystemTime::now();
    let age = now.duration_since(record.taken_at).ok()?;
    if age > life || stamps(dir).ok()? != record.files {
        return None;
    }
    // Only eviction reads this time.
    drop(File::open(dir).and_then(|dir| dir.set_modified(now)));
    Some((
        Snapshot {
            dir: dir.to_owned(),
            taken_at: record.taken_at,
        },
        record.state,
    ))
}

fn start_afresh(dir: &Path) -> io::Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir)?;
    }
    // It will hold the lab's keys.
    DirBuilder::new().mode(0o700).create(dir)?;
    File::create(dir.join(RECORD)).map(drop)
}

fn stamps(dir: &Path) -> io::Result<Stamps> {
    let mut stamps = Stamps::new();
    for node in fs::read_dir(dir)? {
        let node = node?;
        if node.file_name() == RECORD {
            continue;
        }
        for file in fs::read_dir(node.path())? {
            let file = file?;
            let metadata = file.metadata()?;
            stamps.insert(
                Path::new(&node.file_name()).join(file.file_name()),
                (metadata.len(), metadata.modified()?),
            );
        }
    }
    Ok(stamps)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Returns the snapshot's directory, and whether it had to be built.
    async fn ensure(cache: &Path, on_wait: impl FnOnce()) -> (PathBuf, bool) {
        match look_up(cache, "tenant-0", LONGEST_LIFE, on_wait)
            .await
            .unwrap()
        {
            Found::Snapshot(snapshot, ()) => (snapshot.dir, false),
            Found::BuildLock(build_lock) => {
                let dir = build_lock.dir().to_owned();
                fs::create_dir(dir.join("node")).unwrap();
                tokio::task::yield_now().await;
                fs::write(dir.join("node/ram"), "memory").unwrap();
                build_lock.fill(()).unwrap();
                (dir, true)
            }
        }
    }

    #[tokio::test]
    async fn two_runs_at_once_build_it_once() {
        let (cache, waited) = (tempfile::tempdir().unwrap(), Cell::new(false));
        let (first, second) = tokio::join!(
            ensure(cache.path(), || ()),
            ensure(cache.path(), || waited.set(true))
        );
        assert_eq!((first.1, second.1, waited.get()), (true, false, true));
    }

    #[tokio::test]
    async fn a_damaged_or_discarded_one_is_rebuilt() {
        let cache = tempfile::tempdir().unwrap();
        let damages: [fn(&Path); _] = [
            |dir| fs::write(dir.join("node/ram"), "mem").unwrap(),
            |dir| {
                let ram = File::options().write(true).open(dir.join("node/ram"));
                ram.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap()
            },
            |dir| fs::write(dir.join(RECORD), "{\"frozen_at\":").unwrap(),
            |dir| fs::remove_file(dir.join("node/ram")).unwrap(),
            |dir| open::<()>(dir, LONGEST_LIFE).unwrap().0.discard(),
        ];
        for damage in damages {
            damage(&ensure(cache.path(), || ()).await.0);
            assert!(ensure(cache.path(), || ()).await.1);
        }
    }

    #[tokio::test]
    async fn an_unfinished_one_goes_when_its_build_is_given_up_or_killed() {
        let cache = tempfile::tempdir().unwrap();
        let (whole, _) = ensure(cache.path(), || ()).await;
        let section = || {
            let children = fs::read_dir(cache.path().join(DIR)).unwrap();
            children
                .map(|child| child.unwrap().path())
                .collect::<Vec<_>>()
        };
        let building = look_up::<()>(cache.path(), "tenant-1", LONGEST_LIFE, || ()).await;
        clear_abandoned(cache.path());
        assert_eq!(section().len(), 3);
        drop(building);
        assert_eq!(section(), [whole.as_path()]);

        let killed = whole.with_file_name("tenant-2");
        start_afresh(&killed).unwrap();
        for dir in [&killed, &whole] {
            File::create(dir.with_extension(LOCK)).unwrap();
        }
        clear_abandoned(cache.path());
        assert_eq!(section(), [whole]);
    }

    #[tokio::test]
    async fn it_expires_before_its_certificates_do() {
        let cache = tempfile::tempdir().unwrap();
        let (dir, _) = ensure(cache.path(), || ()).await;
        let path = dir.join(RECORD);
        let after = |days: u64| {
            let mut record: Record<()> = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            record.taken_at = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
            fs::write(&path, serde_json::to_vec(&record).unwrap()).unwrap();
            open::<()>(&dir, LONGEST_LIFE)
        };
        assert!(after(30).is_some() && after(250).is_none());
    }
}
