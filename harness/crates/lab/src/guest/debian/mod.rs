//! A plain Linux node, built from Debian's packages and upstream's kubelet.

mod control_plane;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, fs::File, path::Path};

use anyhow::Result;
use include_dir::{Dir, include_dir};
use muster_core::Stage;
use muster_images::DebianGuest;

use super::{CONFIG, NodeSpec};
use crate::{
    cluster::kubeconfig::{Credentials, User},
    host::private,
    net::address::address_of,
    template::embedded,
    vm::Boot,
};
pub use control_plane::AUDIT_POLICY;

pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/manifests/debian");

/// A panic halts, so that its text stays on the console. Coarse timers keep Go's runtime from
/// waking an emulated CPU every few microseconds. The boot script starts the CPUs after the first.
/// The rest skips self-tests, hardening and timer checks, which under emulation cost seconds or
/// fail on a busy host.
pub const KERNEL_ARGS: &str = "console=ttyS0 loglevel=6 printk.devkmsg=on panic=0 mitigations=off \
    cryptomgr.notests no_timer_check tsc=reliable nowatchdog audit=0 apparmor=0 init_on_alloc=0 \
    highres=off maxcpus=1";

pub const KUBELET_FLAGS: [&str; 3] = [
    "--config=/etc/kubernetes/kubelet.yaml",
    "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubeconfig",
    // On the disk, so that a rebooted node keeps its identity.
    "--kubeconfig=/var/lib/kubelet/kubeconfig",
];

/// Sampling each container's usage every 10 s is a quarter of an idle kubelet's work.
pub const CONTROL_PLANE_FLAGS: [&str; 1] = ["--housekeeping-interval=5m"];

/// Steps the clock to the gateway's, as a restored node's has stood still.
pub const SET_CLOCK: &str = "read -r server </run/ntp-server && exec /usr/sbin/rdate -n -s $server";

/// Its supervisor starts it again.
pub const RESTART_KUBELET: &str = "killall kubelet; true";

pub const FLUSH_DISK: &str = "sync";

/// The definitions, an empty line, and the pods' log directories.
pub const STATIC_PODS: &str =
    "ls /etc/kubernetes/manifests; echo; ls /var/log/pods 2>/dev/null; true";

/// A directory of static pods that exists only once [`LINK_LATE_MANIFESTS`] has run.
pub const LATE_MANIFESTS: &str = "/etc/kubernetes/late-manifests";
pub const LINK_LATE_MANIFESTS: &str = "ln -sfn manifests /etc/kubernetes/late-manifests";

/// Only a control plane whose etcd waits has the file.
pub const START_ETCD: &str = "cp /etc/kubernetes/etcd.yaml /etc/kubernetes/manifests";

pub const POD_LOGS: &str = "tail -v -n 200 /var/log/pods/*/*/*.log 2>/dev/null; true";

const CONFIG_DISK: &str = "config.tar";

/// A restored VM must find disks of the size it was snapshotted with.
const CONFIG_DISK_BLOCK: u64 = 1 << 20;

/// By path in the guest.
pub type Files = BTreeMap<String, String>;

/// Writes the node's configuration disk, a tar archive, into `dir`, and the same as text.
pub fn prepare(guest: &DebianGuest, node: &NodeSpec, dir: &Path) -> Result<Boot> {
    let files = files(node)?;
    private::write(&dir.join(CONFIG), listing(&files))?;
    let config = dir.join(CONFIG_DISK);
    let mut archive = tar::Builder::new(File::create(&config)?);
    for (path, text) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        header.set_mode(0o600);
        archive.append_data(&mut header, path, text.as_bytes())?;
    }
    let disk = archive.into_inner()?;
    disk.set_len(disk.metadata()?.len().next_multiple_of(CONFIG_DISK_BLOCK))?;
    Ok(Boot {
        read_only_disks: vec![guest.rootfs.clone(), config],
        ..boot(guest)
    })
}

/// As YAML, written by hand: a library may fold a secret across lines, where it would not be found.
fn listing(files: &Files) -> String {
    let block = |(path, text): (&String, &String)| {
        format!("{path}: |\n") + &String::from_iter(text.lines().map(|line| format!("  {line}\n")))
    };
    files.iter().map(block).collect()
}

/// All that is the same for every node.
pub fn boot(guest: &DebianGuest) -> Boot {
    Boot {
        kernel: guest.kernel.clone(),
        initramfs: guest.initramfs.clone(),
        kernel_args: KERNEL_ARGS.to_owned(),
        log_ports: &["kubelet", "containerd"],
        has_agent: true,
        ..Boot::default()
    }
}

/// Enough to boot as far as the first stage.
pub fn probe(guest: &DebianGuest) -> Boot {
    Boot {
        kernel: guest.kernel.clone(),
        initramfs: guest.initramfs.clone(),
        kernel_args: KERNEL_ARGS.to_owned(),
        ..Boot::default()
    }
}

pub fn stage_on_console(line: &str) -> Option<Stage> {
    match line.split_once("] node: ")?.1.trim_end() {
        "kernel started init" => Some(Stage::Booted),
        "configuration loaded" => Some(Stage::Configured),
        "/var is mounted" => Some(Stage::StorageReady),
        "clock is synchronised" => Some(Stage::TimeSynced),
        _ => None,
    }
}

pub fn files(node: &NodeSpec) -> Result<Files> {
    let join = &node.join;
    let bootstrap = Credentials {
        ca: join.ca.clone(),
        user: User::Token(join.token.reveal()),
    };
    let mut flags = Vec::from(KUBELET_FLAGS.map(str::to_owned));
    flags.push(format!("--node-ip={}", address_of(node.id)));
    if node.control_plane.is_some() {
        flags.extend(CONTROL_PLANE_FLAGS.map(str::to_owned));
    }
    flags.extend(
        node.kubelet_args
            .iter()
            .map(|(name, value)| format!("--{name}={value}")),
    );
    let mut files = Files::from(
        [
            ("etc/hostname", node.id.to_string()),
            ("etc/kubernetes/kubelet-flags", flags.join("\n") + "\n"),
            (
                "etc/kubernetes/kubelet.yaml",
                template("kubelet.yaml").to_owned(),
            ),
            (
                "etc/kubernetes/bootstrap-kubeconfig",
                bootstrap.kubeconfig(&join.server),
            ),
            ("etc/kubernetes/pki/ca.crt", join.ca.clone()),
        ]
        .map(|(path, text)| (path.to_owned(), text)),
    );
    if !node.has_cni {
        let lines = DebianGuest::CONTAINERD_CONFIG.split_inclusive('\n');
        let config = lines.filter(|line| !line.starts_with("conf_template"));
        files.insert("etc/containerd/config.toml".to_owned(), config.collect());
    }
    if let Some(spec) = &node.control_plane {
        files.extend(control_plane::files(node.id, spec)?);
    }
    Ok(files)
}

fn template(name: &str) -> &'static str {
    embedded(&TEMPLATES, name)
}
