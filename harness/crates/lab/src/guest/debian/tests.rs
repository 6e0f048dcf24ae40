//! What a node is given, for a scenario whose text is anything but plain.

use std::{
    fs::{self, File},
    io,
    process::Command,
    sync::Arc,
};

use futures::executor::block_on;
use muster_core::{Cluster, MachineSize, units::Size};

use super::{
    config::{Files, listing},
    *,
};
use crate::{
    guest::{ControlPlaneSpec, Join, ManagementSecrets, NodeSpec},
    net::address::address_of,
};

const VALUE: &str = r#"a,file=b --c init=d $(echo e) `echo f`; * 'g' "h" ${NAME} \"#;
const BOOT_SCRIPT: &str = include_str!("../../../../../../images/guest/rootfs/usr/lib/node/boot");

/// What a control plane boots, the files on its disk, and their listing.
fn prepared() -> (Boot, Files, String) {
    let secrets = Arc::new(ManagementSecrets::generate().unwrap());
    let id = NodeId::control_plane(1);
    let spec = &NodeSpec {
        id,
        join: Join {
            cluster: Cluster::Management,
            server: "https://a".into(),
            address: address_of(id),
            ca: secrets.ca.certificate.clone(),
            token: secrets.token.clone(),
            talos: None,
            services: Default::default(),
        },
        kubelet_args: [("x".into(), VALUE.into())].into(),
        talos_patches: Vec::new(),
        bootstrap_data: None,
        has_cni: true,
        iso: None,
        kubelet_version: None,
        control_plane: Some(ControlPlaneSpec {
            secrets,
            count: 1,
            vip_link: None,
            etcd_waits: false,
            static_pods_late: false,
            is_short_of_memory: false,
        }),
    };
    let guest = DebianGuest {
        kernel: "kernel".into(),
        initramfs: "initramfs".into(),
        rootfs: "rootfs".into(),
        digest: String::new(),
    };
    let dir = tempfile::tempdir().unwrap();
    let size = MachineSize {
        cpus: 1,
        memory: Size::gib(1),
        disk: Size::gib(1),
    };
    let machine = Machine {
        spec,
        accel: Accel::Tcg,
        size,
        dir: dir.path().into(),
    };
    let (boot, listing) = block_on(Debian::of(guest, dir.path()).prepare(&machine)).unwrap();
    let mut disk = tar::Archive::new(File::open(&boot.read_only_disks[1]).unwrap());
    let files = disk.entries().unwrap().map(Result::unwrap).map(|entry| {
        let path = entry.path().unwrap().display().to_string();
        (path, io::read_to_string(entry).unwrap())
    });

    (boot, files.collect(), listing)
}

#[test]
fn the_listing_has_the_very_keys_that_are_on_the_disk() {
    let (_, files, text) = prepared();
    assert!(files.contains_key("etc/kubernetes/pki/apiserver.key"));
    assert_eq!(text, listing(&files));
}

#[test]
fn a_flags_value_is_one_argument_of_the_kubelet_and_nothing_else() {
    let (boot, mut files, _) = prepared();
    assert_eq!(boot.kernel_args, KERNEL_ARGS);
    files.retain(|_, text| text.contains(VALUE));
    assert_eq!(
        files.keys().collect::<Vec<_>>(),
        ["etc/kubernetes/kubelet-flags"]
    );

    // Only this one function runs, with a supervisor that prints what it is to start.
    let (_, body) = BOOT_SCRIPT.split_once("start_kubelet() {").unwrap();
    let body = body.split_once("\n}").unwrap().0;
    let body = body
        .replace("/usr/bin/", "./")
        .replace("/etc/kubernetes/", "./");
    let stubs = r#"supervise() { printf '[%s]' "$@"; }; port() { echo said; }"#;
    let dir = tempfile::tempdir().unwrap();
    let flags = files.into_values().collect::<String>();
    fs::write(dir.path().join("kubelet-flags"), flags).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{stubs}\n{body}\nwait")]);
    assert!(shell.current_dir(&dir).status().unwrap().success());
    let said = fs::read_to_string(dir.path().join("said")).unwrap();
    assert!(said.ends_with(&format!("][--x={VALUE}]")), "{said}");
}
