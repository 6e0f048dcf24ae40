//! Frozen labs on disk. Each is built once, by whoever holds its lock, and never changes after.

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

pub const SHELF: &str = "snapshots";
/// Empty while the snapshot is being built.
pub const RECORD: &str = "muster-snapshot.json";

/// The extension of a file that is there while a snapshot is being built, or if its run was killed.
const LOCK: &str = "muster-lock";

/// A kubelet's certificate lasts a year, and its renewal timer stands still in a snapshot.
pub const LONGEST_LIFE: Duration = Duration::from_secs(180 * 24 * 3600);

pub enum Found<State> {
    Snapshot(Snapshot, State),
    Vacancy(Vacancy),
}

pub struct Snapshot {
    /// Holds a folder per node.
    pub folder: PathBuf,
    frozen_at: SystemTime,
}

/// The sole right to build a snapshot. Dropping it removes what was not completed.
pub struct Vacancy {
    folder: PathBuf,
    _lock: Lock,
}

#[derive(Serialize, Deserialize)]
struct Record<State> {
    frozen_at: SystemTime,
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
    let folder = cache.join(SHELF).join(name);
    if let Some((snapshot, state)) = open(&folder, life) {
        return Ok(Found::Snapshot(snapshot, state));
    }
    let failed = || format!("cannot create {}", folder.display());
    fs::create_dir_all(cache.join(SHELF)).with_context(failed)?;
    let vacancy = Vacancy {
        _lock: Lock::take(&folder.with_extension(LOCK), Access::Exclusive, on_wait).await?,
        folder: folder.clone(),
    };
    if let Some((built_meanwhile, state)) = open(&folder, life) {
        return Ok(Found::Snapshot(built_meanwhile, state));
    }
    start_afresh(&folder).with_context(failed)?;
    Ok(Found::Vacancy(vacancy))
}

/// Removes the snapshots whose runs were killed before they were complete.
pub fn clear_abandoned(cache: &Path) {
    let children = fs::read_dir(cache.join(SHELF)).into_iter().flatten();
    for path in children.flatten().map(|child| child.path()) {
        if path.extension().is_some_and(|it| it == LOCK)
            && let Ok(Some(_lock)) = Lock::try_take(&path, Access::Exclusive)
        {
            let folder = path.with_extension("");
            drop(Vacancy { folder, _lock });
        }
    }
}

impl Vacancy {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Declares the files in the folder complete.
    pub fn fill(self, state: impl Serialize) -> Result<()> {
        let record = Record {
            frozen_at: SystemTime::now(),
            state,
            files: stamps(&self.folder)?,
        };
        Ok(fs::write(
            self.folder.join(RECORD),
            serde_json::to_vec(&record)?,
        )?)
    }
}

impl Drop for Vacancy {
    /// The lock's file goes last, as it is by that file that leftovers are found.
    fn drop(&mut self) {
        let is_whole = open::<IgnoredAny>(&self.folder, Duration::MAX).is_some();
        if !is_whole && self.folder.join(RECORD).is_file() {
            // What stays only wastes space, until the next build or `muster clean`.
            drop(fs::remove_dir_all(&self.folder));
        }
        drop(fs::remove_file(self.folder.with_extension(LOCK)));
    }
}

impl Snapshot {
    /// Makes the next look-up rebuild it, unless another run has done so already.
    pub fn discard(&self) {
        let current = open::<IgnoredAny>(&self.folder, Duration::MAX);
        if current.is_some_and(|(current, _)| current.frozen_at == self.frozen_at) {
            // If even this fails, the next restore fails too, and says why.
            drop(File::create(self.folder.join(RECORD)));
        }
    }
}

fn open<State: DeserializeOwned>(folder: &Path, life: Duration) -> Option<(Snapshot, State)> {
    let record: Record<State> =
        serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()?;
    let now = SystemTime::now();
    let age = now.duration_since(record.frozen_at).ok()?;
    if age > life || stamps(folder).ok()? != record.files {
        return None;
    }
    // Only eviction reads this time.
    drop(File::open(folder).and_then(|folder| folder.set_modified(now)));
    Some((
        Snapshot {
            folder: folder.to_owned(),
            frozen_at: record.frozen_at,
        },
        record.state,
    ))
}

fn start_afresh(folder: &Path) -> io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    // It will hold the lab's keys.
    DirBuilder::new().mode(0o700).create(folder)?;
    File::create(folder.join(RECORD)).map(drop)
}

fn stamps(folder: &Path) -> io::Result<Stamps> {
    let mut stamps = Stamps::new();
    for node in fs::read_dir(folder)? {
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

    /// Returns the snapshot's folder, and whether it had to be built.
    async fn ensure(cache: &Path, on_wait: impl FnOnce()) -> (PathBuf, bool) {
        match look_up(cache, "tenant-0", LONGEST_LIFE, on_wait)
            .await
            .unwrap()
        {
            Found::Snapshot(snapshot, ()) => (snapshot.folder, false),
            Found::Vacancy(vacancy) => {
                let folder = vacancy.folder().to_owned();
                fs::create_dir(folder.join("node")).unwrap();
                tokio::task::yield_now().await;
                fs::write(folder.join("node/ram"), "memory").unwrap();
                vacancy.fill(()).unwrap();
                (folder, true)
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
            |folder| fs::write(folder.join("node/ram"), "mem").unwrap(),
            |folder| {
                let ram = File::options().write(true).open(folder.join("node/ram"));
                ram.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap()
            },
            |folder| fs::write(folder.join(RECORD), "{\"frozen_at\":").unwrap(),
            |folder| fs::remove_file(folder.join("node/ram")).unwrap(),
            |folder| open::<()>(folder, LONGEST_LIFE).unwrap().0.discard(),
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
        let shelf = || {
            let children = fs::read_dir(cache.path().join(SHELF)).unwrap();
            Vec::from_iter(children.map(|child| child.unwrap().path()))
        };
        let building = look_up::<()>(cache.path(), "tenant-1", LONGEST_LIFE, || ()).await;
        clear_abandoned(cache.path());
        assert_eq!(shelf().len(), 3);
        drop(building);
        assert_eq!(shelf(), [whole.as_path()]);

        let killed = whole.with_file_name("tenant-2");
        start_afresh(&killed).unwrap();
        for folder in [&killed, &whole] {
            File::create(folder.with_extension(LOCK)).unwrap();
        }
        clear_abandoned(cache.path());
        assert_eq!(shelf(), [whole]);
    }

    #[tokio::test]
    async fn it_expires_before_its_certificates_do() {
        let cache = tempfile::tempdir().unwrap();
        let (folder, _) = ensure(cache.path(), || ()).await;
        let path = folder.join(RECORD);
        let after = |days: u64| {
            let mut record: Record<()> = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            record.frozen_at = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
            fs::write(&path, serde_json::to_vec(&record).unwrap()).unwrap();
            open::<()>(&folder, LONGEST_LIFE)
        };
        assert!(after(30).is_some() && after(250).is_none());
    }
}
