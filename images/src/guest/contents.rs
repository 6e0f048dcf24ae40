//! Which files go into the guest, and where.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, DirEntry, File, include_dir};

use super::kernel::Kernel;
use crate::debian::Debian;
use crate::tree::Tree;

static INIT: &[u8] = include_bytes!("../../guest/init");
static OVERLAY: Dir = include_dir!("$CARGO_MANIFEST_DIR/guest/rootfs");

const EARLY_MODULES: &[&str] = &[
    "virtio_blk",
    "virtio_net",
    "virtio-rng",
    "squashfs",
    "overlay",
];
const POD_NETWORK_MODULES: &[&str] = &["bridge", "veth"];
/// What kube-proxy's rules use. Only a node that is told to loads them.
const SERVICE_MODULES: &[&str] = &[
    "br_netfilter",
    "nf_conntrack_netlink",
    "nft_chain_nat",
    "nft_ct",
    "nft_fib_ipv4",
    "nft_masq",
    "nft_nat",
    "nft_numgen",
    "nft_reject_ipv4",
];

/// As the packages have them. Those outside `/usr` move into it.
const PROGRAMS: &[&str] = &[
    "sbin/mke2fs",
    "sbin/resize2fs",
    "usr/bin/containerd",
    "usr/bin/containerd-shim-runc-v2",
    "usr/bin/ctr",
    "usr/lib/cni/bridge",
    "usr/lib/cni/host-local",
    "usr/lib/cni/loopback",
    "usr/sbin/qemu-ga",
    "usr/sbin/rdate",
    "usr/sbin/runc",
];

const EMPTY_DIRS: &[&str] = &[
    "dev",
    "etc/cni/net.d",
    "etc/kubernetes/manifests",
    "opt",
    "proc",
    "root",
    "run",
    "sys",
    "var",
];

pub fn initramfs(debian: &Debian, kernel: &Kernel) -> Result<Tree> {
    let mut tree = Tree::default();
    for dir in ["dev", "proc", "sys", "lower", "upper", "root"] {
        tree.dir(dir);
    }
    tree.binary("init", INIT.to_vec());
    debian.add_busybox(&mut tree, "bin")?;
    kernel.add_modules(&mut tree, "modules", EARLY_MODULES)?;
    Ok(tree)
}

pub fn rootfs(debian: &Debian, kernel: &Kernel, kubelet: &Path) -> Result<Tree> {
    let mut tree = Tree::default();
    tree.tmp();
    for dir in EMPTY_DIRS {
        tree.dir(dir);
    }
    for merged in ["bin", "sbin", "lib", "lib64"] {
        tree.symlink(merged, &format!("usr/{merged}"));
    }

    debian.add_busybox(&mut tree, "usr/bin")?;
    for source in PROGRAMS {
        let destination = format!("usr/{}", source.trim_start_matches("usr/"));
        debian.add_program(&mut tree, &destination, debian.read(source)?)?;
    }
    let kubelet = fs::read(kubelet).context("cannot read kubelet")?;
    debian.add_program(&mut tree, "usr/bin/kubelet", kubelet)?;
    tree.file("etc/mke2fs.conf", debian.read("etc/mke2fs.conf")?);
    kernel.add_modules(&mut tree, "usr/lib/modules/pods", POD_NETWORK_MODULES)?;
    let with_services = [POD_NETWORK_MODULES, SERVICE_MODULES].concat();
    kernel.add_modules(&mut tree, "usr/lib/modules/services", &with_services)?;

    for file in files(&OVERLAY) {
        let (path, bytes) = (file.path().to_string_lossy(), file.contents().to_vec());
        if bytes.starts_with(b"#!") {
            tree.binary(&path, bytes);
        } else {
            tree.file(&path, bytes);
        }
    }
    Ok(tree)
}

/// The names and contents of the guest's own files, for its cache key.
pub fn embedded() -> impl Iterator<Item = &'static [u8]> {
    files(&OVERLAY)
        .into_iter()
        .flat_map(|file| [file.path().as_os_str().as_encoded_bytes(), file.contents()])
        .chain([INIT])
}

fn files(dir: &'static Dir) -> Vec<&'static File<'static>> {
    let within = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(dir) => files(dir),
        DirEntry::File(file) => vec![file],
    };
    dir.entries().iter().flat_map(within).collect()
}
