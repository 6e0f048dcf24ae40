//! Names a snapshot after everything that shaped it.

use muster_core::words;
use muster_scenario::{ControlPlanes, Scenario};

use crate::{
    addons,
    cache::key::Key,
    guest::ENTRY,
    host::resources,
    net::address::{self, address_of},
    setup::Setup,
    tenant,
    vm::{Memory, qemu},
};

/// Raise this when a change to the code changes what a snapshot holds.
const RECIPE: &str = "5";

words! {
    /// How much of a lab a snapshot holds. Each is built on the one before.
    Layer, "layer" {
        /// The management cluster.
        Management = "management",
        /// The stack's operators too.
        Operators = "operators",
        /// The tenant too.
        Tenant = "tenant",
    }
}

pub fn snapshot_name(setup: &Setup, scenario: &Scenario, layer: Layer) -> String {
    let ControlPlanes {
        count,
        size,
        iso,
        vip,
        endpoint,
        addons,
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
    if !addons.is_empty() {
        key.add([&format!("{addons:?}"), addons::KUBE_PROXY, addons::COREDNS]);
    }
    key.add(iso.iter().map(|it| format!("{it:?}")));
    setup.guest.add_to_key(&mut key);
    if layer >= Layer::Operators {
        for operator in tenant::operators_of(scenario.stack) {
            operator.add_to_key(&mut key, setup.accel);
        }
    }
    if layer == Layer::Tenant {
        key.add(tenant::recipe());
        key.add([
            scenario.tenant_values.to_string(),
            scenario.kubernetes_version.to_string(),
        ]);
        // Another address for a host may have other charts under the same names.
        if scenario.own_tenant.is_some() {
            key.add([format!("{:?}", setup.registries)]);
        }
        tenant::stack_of(scenario).add_to_key(&mut key);
    }
    format!("{layer}-{}", key.into_hex())
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, path::PathBuf, sync::Arc, time::Duration};

    use muster_collect::talos::Talosctl;
    use muster_core::{Accel, units::Size};
    use muster_images::{Cache, DebianGuest, TalosFiles};

    use super::*;
    use crate::{
        guest::{
            GuestOs,
            debian::Debian,
            talos::{Configurer, Patch, Patches, Talos},
        },
        progress::Progress,
        vm::Qemu,
    };

    type Change = fn(&mut Setup, &mut Scenario);

    fn debian(digest: &str) -> Arc<dyn GuestOs> {
        let files = DebianGuest {
            kernel: PathBuf::new(),
            initramfs: PathBuf::new(),
            rootfs: PathBuf::new(),
            digest: digest.into(),
        };
        Arc::new(Debian::of(files, tempfile::tempdir().unwrap().path()))
    }

    fn talos(digest: &str, version: &str, patch: &str) -> Arc<dyn GuestOs> {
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
        let cache = Cache::at(tempfile::tempdir().unwrap().path().into()).unwrap();
        Arc::new(Talos::of(
            files,
            configurer,
            Default::default(),
            &cache,
            &Progress::default(),
        ))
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

    fn name_after(change: Change, layer: Layer) -> String {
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
            queue: Arc::default(),
        };
        let mut scenario = Scenario::parse("{name: a, steps: [start: workers]}", "").unwrap();
        change(&mut setup, &mut scenario);
        snapshot_name(&setup, &scenario, layer)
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
            |_, it| it.stack = muster_scenario::Stack::Kamaji,
            |_, it| it.control_planes.vip = true,
            |_, it| it.control_planes.iso = Some(muster_scenario::Iso { schematic: None }),
            |_, it| it.control_planes.talos_patches.push(serde_json::json!({})),
            |_, it| it.control_planes.size.cpus = 3,
            |_, it| it.control_planes.size.memory = Size::gib(3),
            |_, it| it.control_planes.size.disk = Size::gib(11),
        ];
        let names = BTreeSet::from(changes.map(|change| name_after(change, Layer::Tenant)));
        assert_eq!(names.len(), changes.len());
        assert!(names.contains(&name_after(changes[0], Layer::Tenant)));
        assert!(!names.contains(&name_after(changes[0], Layer::Management)));
    }
}
