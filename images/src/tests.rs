//! What the host can do to a run: kill it, start another, stall it, or deny it the disk.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;
use tempfile::TempDir;

use crate::test_process::{Twin, eventually, in_twin, is_alive};
use crate::test_server::{Request, Server, cut, ok, reply};
use crate::{Cache, TalosFiles, TalosVersion, Tool, digest, download};

const FILE: &[u8] = &[7; 100_000];

/// A home whose name is awkward, with the cache and a stand-in for micromamba in it.
struct Host {
    home: PathBuf,
    dir: TempDir,
}

impl Host {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let home = dir.path().join("Zoë's home, two");
        fs::create_dir(&home).unwrap();
        Self { home, dir }
    }

    fn with_micromamba(script: &str) -> Self {
        let host = Self::new();
        let binary = host.home.join("micromamba");
        fs::write(&binary, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(binary, fs::Permissions::from_mode(0o755)).unwrap();
        host
    }

    fn run(&self, argument: &str, prelude: &str) -> Twin {
        let prelude = format!("PATH=$HOME:$PATH\n{prelude}");
        Twin::start(argument, &prelude, &[("HOME", self.home.as_os_str())])
    }

    fn cache(&self) -> PathBuf {
        self.home.join(".cache/muster")
    }

    fn unfinished(&self) -> usize {
        count(&self.cache().join("building"))
    }
}

fn count(dir: &Path) -> usize {
    fs::read_dir(dir).unwrap().count()
}

fn release(request: &Request) -> Vec<u8> {
    if !request.path.ends_with("/sha256sum.txt") {
        return request.part_of(FILE);
    }
    ok(digest::of_bytes(FILE).as_bytes())
}

fn fetch_talos(url: &str) -> Result<()> {
    let files = TalosFiles::ensure(&Cache::from_env()?, TalosVersion::DEFAULT, url, &|_| ())?;
    assert!(fs::read(files.kernel)? == FILE && fs::read(files.initramfs)? == FILE);
    Ok(())
}

fn fetch_helm(_: &str) -> Result<()> {
    Tool::Helm.ensure(&Cache::from_env()?, &|_| ()).map(drop)
}

#[test]
fn a_killed_run_takes_its_programs_along_and_the_next_clears_its_files() {
    in_twin(fetch_helm);
    let host = Host::with_micromamba(r#"sleep 100 & echo $$ $! >"$HOME/pids"; wait"#);
    let run = host.run("", "");
    let pids = || fs::read_to_string(host.home.join("pids")).unwrap_or_default();
    eventually(|| pids().ends_with('\n'));
    assert!(pids().split(' ').all(is_alive));
    drop(run);
    eventually(|| !pids().split(' ').any(is_alive));

    assert_ne!(host.unfinished(), 0);
    Cache::at(host.cache()).unwrap();
    assert_eq!(host.unfinished(), 0);
}

#[test]
fn a_waiting_run_takes_over_the_download_of_a_killed_one() {
    in_twin(fetch_talos);
    let is_first = |it: &Request| it.path.ends_with("/vmlinuz-amd64") && it.repeat == 0;
    let answer = move |it: &Request| cut(release(it), if is_first(it) { 1000 } else { 0 });
    let (host, server) = (Host::new(), Server::stalling(answer, is_first));
    let killed = host.run(&server.url, "");
    let beginning = host
        .cache()
        .join("partial/guests-talos-v1.12.11/vmlinuz-amd64");
    eventually(|| beginning.metadata().is_ok_and(|file| file.len() == 99_000));
    let waiting = host.run(&server.url, "");
    // Long enough for it to reach the lock, as a rule. It must pass either way.
    thread::sleep(Duration::from_millis(500));
    drop(killed);
    assert_eq!(waiting.outcome(), Ok(()));
    let starts: Vec<_> = server
        .requests()
        .iter()
        .filter_map(Request::start)
        .collect();
    assert_eq!((starts, host.unfinished()), (vec![99_000], 0));
}

#[test]
fn runs_on_one_cache_share_one_download() {
    in_twin(fetch_talos);
    let server = Server::start(|request| {
        // Long enough for the others to ask too, were there no lock.
        thread::sleep(Duration::from_millis(300));
        release(request)
    });
    let host = Host::new();
    let runs = [(); 3].map(|()| host.run(&server.url, ""));
    assert_eq!(runs.map(Twin::outcome), [Ok(()), Ok(()), Ok(())]);
    assert_eq!((server.requests().len(), host.unfinished()), (3, 0));
}

#[test]
fn a_comma_in_the_path_does_not_send_conda_outside_the_cache() {
    in_twin(fetch_helm);
    // The real one takes the variable for a list, and makes its first directory.
    let host = Host::with_micromamba(
        r#"mkdir -p "${CONDA_PKGS_DIRS%%,*}" "$5/bin" && echo helm >"$5/bin/helm""#,
    );
    assert_eq!(host.run("", "").outcome(), Ok(()));
    assert_eq!(count(host.dir.path()), 1);
    let helm = Tool::Helm.installed(&Cache::at(host.cache()).unwrap());
    assert_eq!(fs::read(helm.unwrap()).unwrap(), b"helm\n");
}

/// A limit on the size of files stands for the disk, which only root could make small.
#[test]
fn a_full_disk_is_named_at_once_and_the_next_run_passes() {
    in_twin(fetch_talos);
    let (host, server) = (Host::new(), Server::start(release));
    let cramped = host.run(&server.url, "trap '' XFSZ; ulimit -f 8");
    let error = cramped.outcome().unwrap_err();
    assert!(error.contains("cannot write /"), "{error}");
    assert!(error.contains("vmlinuz-amd64: File too large"), "{error}");
    assert_eq!((server.requests().len(), host.unfinished()), (2, 0));
    assert_eq!(host.run(&server.url, "").outcome(), Ok(()));
}

/// A file stands in the way, as permissions would not stop root.
#[test]
fn an_unwritable_dir_of_the_cache_is_named() {
    in_twin(fetch_talos);
    let server = Server::start(release);
    for (dir, complaint) in [
        ("building", "cannot write to"),
        ("partial", "cannot create"),
        ("guests", "cannot write to"),
    ] {
        let host = Host::new();
        let dir = host.cache().join(dir);
        fs::create_dir_all(host.cache()).unwrap();
        fs::write(&dir, "").unwrap();
        let error = host.run(&server.url, "").outcome().unwrap_err();
        let named = format!("{complaint} {}", dir.display());
        assert!(error.contains(&named), "{error}");
    }
}

#[test]
fn a_stall_before_or_within_the_body_is_named_after_a_bounded_wait() {
    let stall_after = |answer: Vec<u8>| {
        // The other tries fail at once, to save time.
        let server = Server::stalling(move |_| answer.clone(), |request| request.repeat == 4);
        let dir = TempDir::new().unwrap();
        let file = dir.path().join("file");
        let outcome = download::verified(&server.url, &digest::of_bytes(FILE), &file);
        let error = format!("{:#}", outcome.unwrap_err());
        let named = format!("5 tries: the connection to {} failed", server.url);
        assert!(error.contains(&named), "{error}");
        assert!(error.ends_with("timed out"), "{error}");
    };
    thread::scope(|scope| {
        scope.spawn(|| stall_after(Vec::new()));
        scope.spawn(|| stall_after(cut(ok(FILE), 1)));
    });
}

#[test]
fn the_proxy_gets_each_request_that_is_not_for_loopback_and_no_other() {
    in_twin(fetch_talos);
    let redirect = |to: &str| reply(302, &[&format!("Location: {to}")], b"");
    let store = Server::start(release);
    let back = store.url.clone();
    let proxy = Server::start(move |it| redirect(&it.path.replace("http://own.invalid", &back)));
    let mirror = Server::start(move |it| redirect(&format!("http://own.invalid{}", it.path)));
    let prelude = format!("export HTTP_PROXY={}", proxy.url);
    assert_eq!(Host::new().run(&mirror.url, &prelude).outcome(), Ok(()));
    let asked = [mirror, proxy, store].map(|server| server.requests().len());
    assert_eq!(asked, [3; 3]);
}
