//! Names a snapshot after everything that shaped it.

use include_dir::{Dir, DirEntry};
use muster_images::Tool;
use muster_scenario::{Chart, ControlPlanes, Origin, Scenario};
use sha2::{Digest, Sha256};

use super::management;
use crate::{
    guest::{System, debian, talos},
    host::resources,
    net::address::{self, address_of},
    nodes::plan::ENTRY,
    setup::Setup,
    tenant,
    vm::{Memory, qemu},
};

/// Raise this when a change to the code changes what a snapshot holds.
const RECIPE: &str = "3";

pub fn snapshot_name(setup: &Setup, scenario: &Scenario, level: Origin) -> String {
    let ControlPlanes {
        count,
        size,
        vip,
        endpoint,
        kubelet_args,
        talos_patches,
    } = &scenario.control_planes;
    let mac = address::mac(address_of(ENTRY)).to_string();
    let machine = qemu::arguments(
        setup.accel,
        *size,
        &mac,
        &setup.guest.boot(setup.accel),
        Memory::Shared,
    );
    let (cpu_model, features) = resources::cpu_model();

    let mut key = Key::default();
    key.add([RECIPE, env!("CARGO_PKG_VERSION"), &setup.images_digest]);
    key.add([&setup.qemu.version, &cpu_model, &features]);
    key.add(machine);
    key.add([count.to_string(), size.disk.to_string(), vip.to_string()]);
    key.add([endpoint.to_string(), format!("{kubelet_args:?}")]);
    key.add(talos_patches.iter().map(ToString::to_string));
    key.add([
        management::JOIN_RBAC,
        management::BOOTSTRAP_TOKEN,
        debian::AUDIT_POLICY,
    ]);
    match &*setup.guest {
        System::Debian(guest) => {
            key.add([&guest.digest]);
            key.add(debian::KUBELET_FLAGS);
            key.add(debian::CONTROL_PLANE_FLAGS);
            key.add_tree(&debian::TEMPLATES);
        }
        System::Talos(talos::Talos { files, configurer }) => {
            let (version, patches) = (configurer.version, &configurer.patches.control_planes);
            key.add([&files.digest, &version.to_string()]);
            key.add([version.kubernetes(), Tool::Talosctl.version()]);
            key.add(patches.iter().map(|patch| &patch.text));
            key.add_tree(&talos::TEMPLATES);
        }
    }
    if level == Origin::Tenant {
        key.add(tenant::recipe());
        key.add([scenario.tenant_values.to_string()]);
        match &scenario.own_tenant {
            Some(own) => {
                key.add([format!("{:?}", own.layout), own.wait.to_string()]);
                key.add_chart(&own.chart);
            }
            None => key.add_chart(&Chart::BuiltIn),
        }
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

    fn add_chart(&mut self, chart: &Chart) {
        let Chart::Own { contents, .. } = chart else {
            return self.add_tree(&tenant::CHART);
        };
        for (path, bytes) in contents.files() {
            self.add([path.as_os_str().as_encoded_bytes(), bytes]);
        }
    }

    fn add_tree(&mut self, tree: &Dir) {
        for entry in tree.entries() {
            match entry {
                DirEntry::Dir(dir) => self.add_tree(dir),
                DirEntry::File(file) => {
                    self.add([file.path().as_os_str().as_encoded_bytes(), file.contents()])
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, path::PathBuf, sync::Arc, time::Duration};

    use muster_collect::talos::Talosctl;
    use muster_core::{Accel, units::Size};
    use muster_images::{Cache, DebianGuest, TalosFiles};

    use super::*;
    use crate::{
        guest::talos::{Configurer, Patch, Patches, Talos},
        progress::Progress,
        vm::Qemu,
    };

    type Change = fn(&mut Setup, &mut Scenario);

    fn debian(digest: &str) -> Arc<System> {
        Arc::new(System::Debian(DebianGuest {
            kernel: PathBuf::new(),
            initramfs: PathBuf::new(),
            rootfs: PathBuf::new(),
            digest: digest.into(),
        }))
    }

    fn talos(digest: &str, version: &str, patch: &str) -> Arc<System> {
        let files = TalosFiles {
            kernel: PathBuf::new(),
            initramfs: PathBuf::new(),
            digest: digest.into(),
        };
        let (label, text) = (String::new(), patch.to_owned());
        let configurer = Configurer {
            talosctl: Talosctl(PathBuf::new()),
            version: version.parse().unwrap(),
            patches: Patches {
                control_planes: vec![Patch { label, text }],
                workers: Vec::new(),
            },
        };
        Arc::new(System::Talos(Talos { files, configurer }))
    }

    fn own_tenant(scenario: &mut Scenario, chart: &str, port: u16) {
        let text = format!(
            "name: a
tenant:
  chart: charts/{chart}
  kubeconfig: {{secret: a, key: a}}
  token: {{secret: a, key: a}}
  apiServer: {{selector: {{a: a}}, port: {port}}}
steps: [start: workers]"
        );
        *scenario = Scenario::parse(&text, "").unwrap();
    }

    fn name_after(change: Change, level: Origin) -> String {
        let dir = tempfile::tempdir().unwrap();
        let mut setup = Setup {
            cache: Cache::at(dir.path().into()).unwrap(),
            qemu: Qemu {
                version: "7.2.0".into(),
            },
            accel: Accel::Tcg,
            guest: debian("a"),
            layouts: Vec::new(),
            images_digest: "b".into(),
            registries: Vec::new(),
            helm: PathBuf::new(),
            clock_ahead: Duration::ZERO,
            captures: false,
            progress: Progress::default(),
        };
        let mut scenario = Scenario::parse("{name: a, steps: [start: workers]}", "").unwrap();
        change(&mut setup, &mut scenario);
        snapshot_name(&setup, &scenario, level)
    }

    #[test]
    fn whatever_shapes_a_lab_changes_its_name() {
        let changes: [Change; _] = [
            |_, _| (),
            |setup, _| setup.qemu.version = "7.2.1".into(),
            |setup, _| setup.accel = Accel::Kvm,
            |setup, _| setup.guest = debian("c"),
            |setup, _| setup.guest = talos("a", "1.11", "{}"),
            |setup, _| setup.guest = talos("c", "1.11", "{}"),
            |setup, _| setup.guest = talos("a", "1.12", "{}"),
            |setup, _| setup.guest = talos("a", "1.11", "debug: true"),
            |setup, _| setup.images_digest = "c".into(),
            |_, it| it.control_planes.count = 3,
            |_, it| it.tenant_values = serde_json::json!({"token": {}}),
            |_, it| it.control_planes.endpoint = muster_scenario::EndpointForm::Name,
            |_, it| {
                drop(
                    it.control_planes
                        .kubelet_args
                        .insert("v".into(), "2".into()),
                )
            },
            |_, it| own_tenant(it, "solo", 1),
            |_, it| own_tenant(it, "solo", 2),
            |_, it| own_tenant(it, "authority", 1),
            |_, it| it.control_planes.vip = true,
            |_, it| it.control_planes.talos_patches.push(serde_json::json!({})),
            |_, it| it.control_planes.size.cpus = 3,
            |_, it| it.control_planes.size.memory = Size::gib(3),
            |_, it| it.control_planes.size.disk = Size::gib(11),
        ];
        let names = BTreeSet::from(changes.map(|change| name_after(change, Origin::Tenant)));
        assert_eq!(names.len(), changes.len());
        assert!(names.contains(&name_after(changes[0], Origin::Tenant)));
        assert!(!names.contains(&name_after(changes[0], Origin::Management)));
    }
}
