use std::sync::Mutex;
use std::time::Instant;

use tempfile::TempDir;

use super::*;
use crate::test_server::{Request, Server, cut, ok, reply};

const VERSION: TalosVersion = TalosVersion::DEFAULT;
const SYSTEM: &[u8] = b"0123456789";

fn checksums(kernel: &[u8]) -> String {
    let [other, kernel, system] = [b"other", kernel, SYSTEM].map(digest::of_bytes);
    format!("{other}  _out/vmlinuz-arm64\n{kernel}  _out/{KERNEL}\n{system}  {INITRAMFS}\n")
}

/// A release in which only the initramfs may give trouble.
fn release(initramfs: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> Server {
    Server::start(
        move |request| match request.path.strip_prefix("/v1.12.11/") {
            Some(CHECKSUMS) => ok(checksums(b"kernel").as_bytes()),
            Some(KERNEL) => ok(b"kernel"),
            Some(INITRAMFS) => initramfs(request),
            _ => reply(404, &[], b""),
        },
    )
}

fn ensure_in(dir: &TempDir, server: &Server) -> Result<TalosFiles> {
    let cache = Cache::at(dir.path().into())?;
    let files = TalosFiles::ensure(&cache, VERSION, &server.url, &|_| ())?;
    assert_eq!(fs::read(&files.kernel)?, b"kernel");
    assert_eq!(fs::read(&files.initramfs)?, SYSTEM);
    assert_eq!(unfinished(dir), 0);
    Ok(files)
}

fn unfinished(dir: &TempDir) -> usize {
    fs::read_dir(dir.path().join("partial")).unwrap().count()
}

/// Where each request for the file asked to start.
fn starts(server: &Server, name: &str) -> Vec<Option<usize>> {
    let requests = server.requests();
    let own = requests.iter().filter(|it| it.path.ends_with(name));
    own.map(Request::start).collect()
}

/// A cache in which a failed download left the kernel, and this much of the initramfs.
fn interrupted_after(beginning: &'static [u8]) -> TempDir {
    let dir = TempDir::new().unwrap();
    let server = release(move |request| match request.repeat {
        0 => cut(ok(&[beginning, b"more"].concat()), 4),
        _ => Vec::new(),
    });
    let error = format!("{:#}", ensure_in(&dir, &server).unwrap_err());
    assert!(error.contains("xz: gave up after 5 tries"), "{error}");
    dir
}

#[test]
fn downloads_once_and_then_needs_no_server() {
    let (dir, server) = (TempDir::new().unwrap(), release(|_| ok(SYSTEM)));
    let cache = Cache::at(dir.path().into()).unwrap();
    assert!(TalosFiles::installed(&cache, VERSION).is_none());
    let first = ensure_in(&dir, &server).unwrap();
    ensure_in(&dir, &server).unwrap();
    assert_eq!(server.requests().len(), 3);
    assert!(TalosFiles::installed(&cache, TalosVersion::PINNED[0]).is_none());

    let installed = TalosFiles::installed(&cache, VERSION).unwrap();
    let in_dir = TalosFiles::in_dir(first.kernel.parent().unwrap()).unwrap();
    assert_eq!([&installed.digest, &in_dir.digest], [&first.digest; 2]);
}

#[test]
fn resumes_within_a_call() {
    let server = release(|request| match request.repeat {
        0 => cut(ok(SYSTEM), 7),
        1 => reply(503, &[], b""),
        2 => reply(206, &["Content-Range: bytes 3-5/10"], b"345"),
        _ => request.part_of(SYSTEM),
    });
    ensure_in(&TempDir::new().unwrap(), &server).unwrap();
    let expected = [None, Some(3), Some(3), Some(6)];
    assert_eq!(starts(&server, INITRAMFS), expected);
}

#[test]
fn resumes_in_a_later_call_and_keeps_the_finished_file() {
    let server = release(|request| request.part_of(SYSTEM));
    ensure_in(&interrupted_after(b"0123"), &server).unwrap();
    assert_eq!(starts(&server, INITRAMFS), [Some(4)]);
    assert_eq!(starts(&server, KERNEL), []);
}

#[test]
fn starts_over_when_the_server_ignores_the_range() {
    let server = release(|_| ok(SYSTEM));
    ensure_in(&interrupted_after(b"0123"), &server).unwrap();
    assert_eq!(starts(&server, INITRAMFS), [Some(4)]);
}

#[test]
fn a_wrong_or_overlong_beginning_is_replaced() {
    for beginning in [&b"XXXX"[..], b"0123456789X"] {
        let server = release(|request| request.part_of(SYSTEM));
        ensure_in(&interrupted_after(beginning), &server).unwrap();
        assert_eq!(starts(&server, INITRAMFS), [Some(beginning.len()), None]);
    }
}

#[test]
fn a_wrong_file_is_fetched_whole_only_once_and_never_kept() {
    let dir = interrupted_after(b"0123");
    let server = release(|request| request.part_of(b"012345678X"));
    for expected in [&[Some(4), None][..], &[Some(4), None, None]] {
        let error = format!("{:#}", ensure_in(&dir, &server).unwrap_err());
        assert!(error.contains("xz: its SHA-256 is"), "{error}");
        assert_eq!(starts(&server, INITRAMFS), expected);
    }
    assert!(!dir.path().join("guests").exists());
}

#[test]
fn a_missing_release_is_asked_for_once() {
    let server = Server::start(|_| reply(404, &[], b""));
    let error = ensure_in(&TempDir::new().unwrap(), &server).unwrap_err();
    let error = format!("{error:#}");
    assert!(error.contains("v1.12.11/sha256sum.txt"), "{error}");
    assert!(error.ends_with("404 Not Found"), "{error}");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn progress_has_sizes_and_is_sparse() {
    let kernel = vec![7; 3 << 20];
    let files = vec![
        ("v1.12.11/sha256sum.txt", checksums(&kernel).into()),
        ("v1.12.11/vmlinuz-amd64", kernel),
        ("v1.12.11/initramfs-amd64.xz", SYSTEM.into()),
    ];
    let url = crate::test_server::serve(files) + "/";
    let dir = TempDir::new().unwrap();
    let cache = Cache::at(dir.path().into()).unwrap();
    let (lines, began) = (Mutex::new(Vec::new()), Instant::now());
    let progress = |line: &str| lines.lock().unwrap().push(line.to_owned());
    TalosFiles::ensure(&cache, VERSION, &url, &progress).unwrap();
    let lines = lines.into_inner().unwrap();
    assert_eq!(lines[1], "downloading vmlinuz-amd64: 0.0 of 3.0 MiB");
    assert!(lines.len() as u64 <= 2 + began.elapsed().as_secs());
}

#[test]
fn a_dir_is_checked_as_far_as_it_allows() {
    let dir = TempDir::new().unwrap();
    let after_writing = |name: &str, bytes: &[u8]| {
        fs::write(dir.path().join(name), bytes).unwrap();
        let files = TalosFiles::in_dir(dir.path());
        files.map(|it| it.digest).map_err(|error| error.to_string())
    };
    let missing = after_writing(KERNEL, b"kernel").unwrap_err();
    assert!(missing.ends_with("/initramfs-amd64.xz"), "{missing}");
    let altered = after_writing(INITRAMFS, b"altered").unwrap();
    let unlisted = after_writing(CHECKSUMS, b"").unwrap_err();
    assert!(unlisted.contains("no checksum of vmlinuz"), "{unlisted}");
    let wrong = after_writing(CHECKSUMS, checksums(b"kernel").as_bytes()).unwrap_err();
    assert!(wrong.contains("initramfs-amd64.xz is "), "{wrong}");
    assert_ne!(after_writing(INITRAMFS, SYSTEM).unwrap(), altered);

    let relative = TalosFiles::in_dir(Path::new("absent")).unwrap_err();
    assert!(relative.to_string().contains("no file /"), "{relative}");
}

#[test]
fn a_release_that_the_pinned_talosctl_does_not_know_brings_its_own() {
    let server = Server::start(|request| match request.path.rsplit('/').next() {
        Some(CHECKSUMS) => {
            let own = format!("{}  {TALOSCTL}\n", digest::of_bytes(b"program"));
            ok((checksums(b"kernel") + &own).as_bytes())
        }
        Some(KERNEL) => ok(b"kernel"),
        Some(INITRAMFS) => ok(SYSTEM),
        _ => ok(b"program"),
    });
    let dir = TempDir::new().unwrap();
    let cache = Cache::at(dir.path().into()).unwrap();
    let talosctl = |version: &str| {
        let files = TalosFiles::ensure(&cache, version.parse().unwrap(), &server.url, &|_| ());
        files.unwrap().talosctl()
    };
    assert_eq!(talosctl("1.13"), None);
    let binary = talosctl("1.14").unwrap();
    assert_eq!(
        binary.metadata().unwrap().permissions().mode() & 0o111,
        0o111
    );
    assert_eq!(fs::read(binary).unwrap(), b"program");
}
