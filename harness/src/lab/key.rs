//! Names a snapshot after everything that shaped it.

use include_dir::{Dir, DirEntry};
use sha2::{Digest, Sha256};

use super::{ENTRY, Setup, management};
use crate::{
    guest::{address_of, debian},
    host::resources,
    net::address,
    scenario::{ControlPlanes, Origin},
    tenant,
    vm::{Memory, qemu},
};

/// Raise this when a change to the code changes what a frozen lab holds.
const RECIPE: &str = "2";

pub fn snapshot_name(setup: &Setup, control_planes: &ControlPlanes, level: Origin) -> String {
    let ControlPlanes { count, size } = control_planes;
    let mac = address::mac(address_of(ENTRY)).to_string();
    let machine = qemu::arguments(
        setup.accel,
        *size,
        &mac,
        &debian::boot(&setup.guest),
        Memory::Freezable,
    );
    let (processor, features) = resources::processor();

    let mut key = Key::default();
    key.add([
        RECIPE,
        env!("CARGO_PKG_VERSION"),
        &setup.guest.digest,
        &setup.images.digest,
    ]);
    key.add([&setup.qemu.version, &processor, &features]);
    key.add(machine);
    key.add([count.to_string(), size.disk.to_string()]);
    key.add([
        management::JOIN_RBAC,
        management::BOOTSTRAP_TOKEN,
        debian::AUDIT_POLICY,
    ]);
    key.add_tree(&debian::TEMPLATES);
    if level == Origin::Tenant {
        key.add(tenant::recipe());
        key.add_tree(&tenant::CHART);
    }
    format!("{level}-{:.24x}", key.0.finalize())
}

#[derive(Default)]
struct Key(Sha256);

impl Key {
    fn add(&mut self, parts: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        for part in parts {
            // The length keeps `ab`, `c` apart from `a`, `bc`.
            self.0.update(part.as_ref().len().to_le_bytes());
            self.0.update(part);
        }
    }

    fn add_tree(&mut self, tree: &Dir) {
        for entry in tree.entries() {
            match entry {
                DirEntry::Dir(folder) => self.add_tree(folder),
                DirEntry::File(file) => {
                    self.add([file.path().as_os_str().as_encoded_bytes(), file.contents()])
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, path::PathBuf, time::Duration};

    use muster_images::{Cache, ContainerImages, DebianGuest};

    use super::*;
    use crate::{
        progress::Progress,
        terms::{Accel, MachineSize},
        units::Size,
        vm::Qemu,
    };

    type Change = fn(&mut Setup, &mut ControlPlanes);

    fn name_after(change: Change, level: Origin) -> String {
        let (folder, path) = (tempfile::tempdir().unwrap(), PathBuf::new);
        let mut setup = Setup {
            cache: Cache::at(folder.path().into()).unwrap(),
            qemu: Qemu {
                version: "7.2.0".into(),
            },
            accel: Accel::Tcg,
            guest: DebianGuest {
                kernel: path(),
                initramfs: path(),
                rootfs: path(),
                digest: "a".into(),
            },
            images: ContainerImages {
                layout: path(),
                digest: "b".into(),
            },
            helm: path(),
            clock_ahead: Duration::ZERO,
            progress: Progress::default(),
        };
        let size = MachineSize {
            cpus: 2,
            memory: Size::gib(4),
            disk: Size::gib(10),
        };
        let mut control_planes = ControlPlanes { count: 1, size };
        change(&mut setup, &mut control_planes);
        snapshot_name(&setup, &control_planes, level)
    }

    #[test]
    fn whatever_shapes_a_lab_changes_its_name() {
        let changes: [Change; _] = [
            |_, _| (),
            |setup, _| setup.qemu.version = "7.2.1".into(),
            |setup, _| setup.accel = Accel::Kvm,
            |setup, _| setup.guest.digest = "c".into(),
            |setup, _| setup.images.digest = "c".into(),
            |_, nodes| nodes.count = 3,
            |_, nodes| nodes.size.cpus = 3,
            |_, nodes| nodes.size.memory = Size::gib(3),
            |_, nodes| nodes.size.disk = Size::gib(11),
        ];
        let names = BTreeSet::from(changes.map(|change| name_after(change, Origin::Tenant)));
        assert_eq!(names.len(), changes.len());
        assert!(names.contains(&name_after(changes[0], Origin::Tenant)));
        assert!(!names.contains(&name_after(changes[0], Origin::Management)));
    }
}
