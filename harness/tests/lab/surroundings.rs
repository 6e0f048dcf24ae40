//! A run is not disturbed by its paths, its environment or other runs, and keeps its lab private.

use std::{
    collections::BTreeSet,
    fs,
    io::ErrorKind,
    net::TcpListener,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
    process::{Child, Command},
};

use anyhow::{Context, Result};
use muster_images::{Cache, Tool};
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    common::{assert_ends, workspace},
    processes::{Process, family, listeners, vm_of},
    run::{JOIN, ONE_BOOT, Run},
};

/// Too long for a Unix socket, and full of what parts words and options.
pub fn odd_name() -> String {
    "größe 日本, a=b; 'c' $d %e".repeat(5)
}

#[test]
#[ignore = "slow: the nightly runs it"]
fn odd_paths_proxies_and_a_kubeconfig_of_the_users_change_nothing() -> Result<()> {
    let dir = workspace("odd")?.join(odd_name());
    fs::create_dir(&dir)?;
    let (cache, kubeconfig) = (dir.join("cache"), dir.join("kubeconfig"));
    symlink(Cache::from_env()?.root(), &cache)?;
    fs::write(&kubeconfig, "[not one")?;
    let proxy = TcpListener::bind("127.0.0.1:0")?;
    proxy.set_nonblocking(true)?;
    let address = format!("http://{}", proxy.local_addr()?);

    let steps = format!("steps: [{JOIN}, helm: {{}}]");
    let mut run = Run::in_dir(dir.clone(), "odd", &[&steps])?;
    (run.command.env("MUSTER_CACHE", cache))
        .envs(["HOME", "TMPDIR"].map(|name| (name, &dir)))
        .envs(["HTTP_PROXY", "https_proxy", "ALL_PROXY"].map(|name| (name, &address)))
        .envs([
            ("HTTPS_PROXY", "not a url"),
            ("NO_PROXY", ""),
            ("no_proxy", ""),
        ])
        .env("KUBECONFIG", &kubeconfig);
    assert_ends(&run.command.output()?, 0, &[]);
    assert_eq!(proxy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(fs::read_to_string(kubeconfig)?, "[not one");
    Ok(())
}

#[test]
fn two_labs_at_once_share_only_the_lock_on_their_cache() -> Result<()> {
    let outputs = |run: &Child| {
        family(run)
            .iter()
            .flat_map(Process::outputs)
            .collect::<BTreeSet<_>>()
    };
    let hold = |name| {
        let mut run = Run::of(name, &[ONE_BOOT])?;
        run.command.arg("--keep");
        run.until("- holding the lab")
    };
    let runs = [hold("first")?, hold("second")?];
    let [ours, theirs] = runs.each_ref().map(outputs);
    for run in runs {
        kill_process(Pid::from_child(&run), Signal::TERM)?;
        assert_ends(&run.wait_with_output()?, 0, &[]);
    }
    assert!(ours.iter().any(|it| it.ends_with("disk.qcow2")), "{ours:?}");
    let is_nameless = |it: &&_| format!("{it:?}").starts_with("\"anon_inode:");
    let inherited = Process::own()?.outputs();
    let shared = ours.intersection(&theirs);
    let shared = shared.filter(|it| !is_nameless(it) && !inherited.contains(*it));
    let lock = Cache::from_env()?
        .root()
        .canonicalize()?
        .join("in-use.lock");
    assert_eq!(shared.collect::<Vec<_>>(), [&lock]);
    Ok(())
}

#[test]
fn a_labs_files_are_private_and_its_ports_want_credentials() -> Result<()> {
    let kubectl = Tool::Kubectl.ensure(&Cache::from_env()?, &|_| ())?;
    let mut run = Run::of(
        "private",
        &["steps: [expect: {answers: tenant, within: 1m}]"],
    )?;
    run.command.arg("--keep");
    let child = run.until("- holding the lab")?;
    let look = || {
        let node = vm_of(&child, "control-plane-1")?.1;
        let lab = node.parent().context("no lab")?;
        let modes =
            ["", "management.kubeconfig", "tenant.kubeconfig"].map(|it| mode(&lab.join(it)));
        let mut answers = Vec::new();
        for listener in listeners(&child)? {
            let port = listener.strip_prefix("0100007F:").context("not loopback")?;
            let server = format!("https://127.0.0.1:{}", u16::from_str_radix(port, 16)?);
            let answer = Command::new(&kubectl)
                .args(["get", "--raw=/api/v1/secrets", "--insecure-skip-tls-verify"])
                // Any name will do, and keeps kubectl from asking for one.
                .args(["--username=nobody", "--password=none", "--server", &server])
                .env_clear()
                .env("HOME", &run.dir)
                .output()?;
            answers.push(answer);
        }
        anyhow::Ok((modes, answers))
    };
    let seen = look();
    kill_process(Pid::from_child(&child), Signal::TERM)?;
    assert_ends(&child.wait_with_output()?, 0, &[]);
    let (modes, answers) = seen?;
    assert_eq!(modes, [0o700, 0o600, 0o600].map(Some));
    assert_eq!(answers.len(), 2);
    for answer in answers {
        assert_ends(&answer, 1, &["Forbidden", "system:anonymous"]);
    }
    Ok(())
}

fn mode(path: &Path) -> Option<u32> {
    Some(path.metadata().ok()?.permissions().mode() & 0o777)
}
