use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::bail;
use tempfile::TempDir;

use super::*;

struct Fixture {
    cache: Cache,
    slot: Slot,
    builds: AtomicUsize,
    _folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            cache: Cache::at(folder.path().join("a cache, é")).unwrap(),
            slot: Slot {
                shelf: "tools",
                name: "thing-1.0".to_owned(),
            },
            builds: AtomicUsize::new(0),
            _folder: folder,
        }
    }

    /// Returns the entry's one file.
    fn ensure(&self) -> PathBuf {
        let entry = self.cache.ensure(&self.slot, &|_| (), |build| {
            self.builds.fetch_add(1, Ordering::Relaxed);
            // Long enough for a second build to overlap, were there no lock.
            thread::sleep(Duration::from_millis(30));
            Ok(fs::write(build.output.join("file"), "contents")?)
        });
        entry.unwrap().path.join("file")
    }

    fn builds(&self) -> usize {
        self.builds.load(Ordering::Relaxed)
    }
}

fn backdate(path: &Path) {
    let file = File::open(path).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

#[test]
fn concurrent_callers_share_one_build() {
    let fixture = Fixture::new();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(fs::read(fixture.ensure()).unwrap(), b"contents"));
        }
    });
    assert_eq!(fixture.builds(), 1);
}

#[test]
fn a_missing_truncated_or_altered_file_is_rebuilt() {
    for damage in [None, Some("cont"), Some("CONTENTS")] {
        let fixture = Fixture::new();
        let file = fixture.ensure();
        match damage {
            None => fs::remove_file(&file).unwrap(),
            Some(text) => {
                fs::write(&file, text).unwrap();
                backdate(&file);
            }
        }
        assert!(fixture.cache.find(&fixture.slot).is_none(), "{damage:?}");
        assert_eq!(fs::read(fixture.ensure()).unwrap(), b"contents");
    }
}

#[test]
fn a_copied_entry_is_reused_and_marked_as_used() {
    let fixture = Fixture::new();
    let file = fixture.ensure();
    let entry = file.parent().unwrap();
    backdate(&file);
    backdate(entry);
    fixture.ensure();
    assert_eq!(fixture.builds(), 1);
    assert!(entry.metadata().unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH);
}

#[test]
fn a_failed_build_leaves_no_entry() {
    let Fixture { cache, slot, .. } = &Fixture::new();
    let outcome = cache.ensure(slot, &|_| (), |build| {
        fs::write(build.output.join("file"), "half")?;
        bail!("interrupted")
    });
    assert!(outcome.is_err());
    assert!(!cache.path(slot).exists());
}

#[test]
fn a_build_clears_abandoned_work_and_nothing_else() {
    let fixture = Fixture::new();
    let building = fixture.cache.root().join("building");
    let folders = ["killed.abc", "running.abc", "foreign"].map(|name| building.join(name));
    for folder in &folders {
        fs::create_dir_all(folder).unwrap();
    }
    File::create(building.join("killed.lock")).unwrap();
    let running = File::create(building.join("running.lock")).unwrap();
    running.lock().unwrap();
    fixture.ensure();
    assert_eq!(folders.map(|folder| folder.exists()), [false, true, true]);
}

#[test]
fn a_new_cache_is_private() {
    let metadata = Fixture::new().cache.root().metadata().unwrap();
    assert_eq!(metadata.permissions().mode() & 0o777, 0o700);
}

#[test]
fn the_root_comes_from_the_first_usable_variable() {
    for (own, xdg, root) in [
        ("/own", "/xdg", "/own"),
        ("", "/xdg", "/xdg/muster"),
        ("", "relative", "/home/.cache/muster"),
    ] {
        let variable = |name: &str| match name {
            "MUSTER_CACHE" => Some(own.into()),
            "XDG_CACHE_HOME" => Some(xdg.into()),
            _ => Some("/home".into()),
        };
        assert_eq!(default_root(variable), Some(root.into()));
    }
}
