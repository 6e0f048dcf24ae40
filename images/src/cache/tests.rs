use std::os::unix::fs::{PermissionsExt, symlink};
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
    _dir: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self {
            cache: Cache::at(dir.path().join("a cache, é")).unwrap(),
            slot: Slot {
                section: "tools",
                name: "thing-1.0".to_owned(),
            },
            builds: AtomicUsize::new(0),
            _dir: dir,
        }
    }

    /// Returns the entry's one file, which is a program with a link to it.
    fn ensure(&self) -> PathBuf {
        let entry = self.cache.ensure(&self.slot, &|_| (), |build| {
            self.builds.fetch_add(1, Ordering::Relaxed);
            // Long enough for a second build to overlap, were there no lock.
            thread::sleep(Duration::from_millis(30));
            let file = build.output.join("file");
            fs::write(&file, "contents")?;
            set_mode(&file, 0o755);
            Ok(symlink("file", build.output.join("link"))?)
        });
        entry.unwrap().path.join("file")
    }

    fn builds(&self) -> usize {
        self.builds.load(Ordering::Relaxed)
    }
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Keeps its size and its modification time.
fn alter(path: &Path) {
    let modified = path.metadata().unwrap().modified().unwrap();
    // File times move only with the kernel's tick.
    thread::sleep(Duration::from_millis(30));
    fs::write(path, "CONTENTS").unwrap();
    File::open(path).unwrap().set_modified(modified).unwrap();
}

fn bytes_read_by(work: impl FnOnce()) -> u64 {
    let so_far = || {
        let counts = fs::read_to_string("/proc/thread-self/io").unwrap();
        let count = counts.lines().find_map(|it| it.strip_prefix("rchar: "));
        count.unwrap().parse::<u64>().unwrap()
    };
    let before = so_far();
    work();
    so_far() - before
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
    let damages: [fn(&Path); _] = [
        |file| fs::remove_file(file).unwrap(),
        |file| fs::write(file, "cont").unwrap(),
        alter,
        |file| set_mode(file, 0o644),
        |file| fs::remove_file(file.with_file_name("link")).unwrap(),
        |file| fs::write(file.with_file_name("muster-entry.json"), "{").unwrap(),
    ];
    let noticed = damages.map(|damage| {
        let fixture = Fixture::new();
        damage(&fixture.ensure());
        assert_eq!(fs::read(fixture.ensure()).unwrap(), b"contents");
        fixture.builds() == 2
    });
    assert_eq!(noticed, [true; _]);
}

#[test]
fn contents_are_read_only_once_after_their_times_change() {
    const SIZE: u64 = 1 << 20;
    let Fixture { cache, slot, .. } = &Fixture::new();
    let build = |build: &Build| Ok(File::create(build.output.join("file"))?.set_len(SIZE)?);
    let file = cache
        .ensure(slot, &|_| (), build)
        .unwrap()
        .path
        .join("file");
    let is_read = || bytes_read_by(|| assert!(cache.find(slot).is_some())) >= SIZE;
    assert!(!is_read());
    backdate(&file);
    assert_eq!([is_read(), is_read()], [true, false]);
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
fn opening_the_cache_spares_a_running_build_and_a_stranger() {
    let Fixture { cache, slot, .. } = &Fixture::new();
    let stranger = cache.root().join("building/Cargo.lock");
    let outcome = cache.ensure(slot, &|_| (), |build| {
        fs::write(&stranger, "mine")?;
        Cache::at(cache.root().into())?;
        Ok(fs::write(build.output.join("file"), "")?)
    });
    assert!(outcome.is_ok());
    assert_eq!(fs::read(stranger).unwrap(), b"mine");
}

#[test]
fn the_wait_for_another_build_is_announced_and_bounded() {
    let Fixture { cache, slot, .. } = &Fixture::new();
    let announcements = AtomicUsize::new(0);
    let announce = |_: &str| _ = announcements.fetch_add(1, Ordering::Relaxed);
    let enter = || BuildLock::enter(cache.root(), slot, Duration::from_millis(100), &announce);
    let _suspended = enter().unwrap();
    let error = enter().err().unwrap().to_string();
    assert!(error.starts_with("another run has held"), "{error}");
    assert_eq!(announcements.load(Ordering::Relaxed), 1);
}

#[test]
fn no_two_builds_overlap_as_the_lock_changes_hands() {
    let Fixture { cache, slot, .. } = &Fixture::new();
    let building = AtomicUsize::new(0);
    let build = |_: &Build| {
        assert_eq!(building.fetch_add(1, Ordering::SeqCst), 0);
        thread::yield_now();
        building.fetch_sub(1, Ordering::SeqCst);
        bail!("failed")
    };
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for _ in 0..200 {
                    let error = cache.find_or_build(slot, &|_| (), build).err().unwrap();
                    assert_eq!(error.to_string(), "failed");
                }
            });
        }
    });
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
