//! Machine configurations: a base, the lab's own patches, and then the user's.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use include_dir::{Dir, include_dir};
use muster_collect::talos::Talosctl;
use muster_core::{API_PORT, Accel, Cluster, NodeId, Role};
use muster_images::{KubernetesVersion, TalosVersion};
use muster_scenario::Scenario;
use serde_json::{Map, Value, json};

use super::{LOG_PORT, Origin, Secrets, clock, install, secrets::read_bundle};
use crate::{
    guest::{
        ControlPlaneSpec, ENTRY, GuestConfig, ManagementSecrets, NodeSpec, spec::AUDIT_POLICY,
    },
    host::private,
    net::address::{DISCOVERY, GATEWAY, SUBNET, TENANT, VIP, address_of, audit_webhook},
    template::{embedded, fill},
};

pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/manifests/talos");

/// What `talosctl gen config` adds from v1.12, and users' patches therefore delete.
const GENERATED_HOSTNAME: &str =
    "\n---\napiVersion: v1alpha1\nkind: HostnameConfig\nauto: stable\n";

/// From v1.14, `gen config` would move what the lab's patches set into documents of their own.
/// Talos still takes the older form, as every upgraded node has it.
const NEWEST_CONTRACT: u8 = 13;

pub struct Configurer {
    pub talosctl: Talosctl,
    pub version: TalosVersion,
    pub patches: Patches,
}

/// From the command line.
#[derive(Clone, Default)]
pub struct Patches {
    pub control_planes: Vec<Patch>,
    pub workers: Vec<Patch>,
}

impl Patches {
    pub fn is_empty(&self) -> bool {
        self.control_planes.is_empty() && self.workers.is_empty()
    }
}

#[derive(Clone)]
pub struct Patch {
    /// What an error calls it.
    pub label: String,
    pub text: String,
}

impl Configurer {
    /// The node's configuration, which `talosctl validate` has accepted. `emulated_cpus` is `None`
    /// under KVM. `dir` is for scratch.
    pub async fn config(
        &self,
        node: &NodeSpec,
        emulated_cpus: Option<u8>,
        dir: &Path,
    ) -> Result<String> {
        let secrets = node.join.talos_secrets()?;
        let mut config = self.base(node, secrets, dir).await?;
        let own = self.own_patches(node, emulated_cpus).await?;
        config = (self.patch(&config, &own, dir).await)
            .with_context(|| format!("cannot apply muster's own settings to {}", node.id))?;
        // One at a time, so that an error can name its patch.
        for Patch { label, text } in self.user_patches(node) {
            // A patch can only delete what is there, and a tenant's worker has just one document.
            if deletes_hostname(&text) && !config.contains("kind: HostnameConfig") {
                config += GENERATED_HOSTNAME;
            }
            config = (self.patch(&config, &[text], dir).await)
                .with_context(|| format!("cannot apply {label} to {}", node.id))?;
        }
        private::write(&dir.join("base.yaml"), &config)?;
        let validate = "validate --mode metal --config base.yaml";
        (self.talosctl.run(dir, validate).await)
            .with_context(|| format!("Talos would refuse the configuration of {}", node.id))?;
        check_identity(node, &config)?;
        Ok(config)
    }

    async fn patch(&self, config: &str, patches: &[String], dir: &Path) -> Result<String> {
        private::write(&dir.join("base.yaml"), config)?;
        let mut command = "machineconfig patch base.yaml".to_owned();
        for (text, n) in patches.iter().zip(1..) {
            private::write(&dir.join(format!("patch-{n}.yaml")), text)?;
            command += &format!(" --patch @patch-{n}.yaml");
        }
        self.talosctl.run(dir, &command).await
    }

    fn contract(&self) -> String {
        format!("v1.{}", self.version.minor().min(NEWEST_CONTRACT))
    }

    async fn base(&self, node: &NodeSpec, secrets: &Secrets, dir: &Path) -> Result<String> {
        if let Some(data) = &node.bootstrap_data {
            return Ok(data.clone());
        }
        let (server, kubernetes) = (&node.join.server, self.kubelet_version(node));
        match &secrets.origin {
            Origin::Bundle(bundle) => {
                private::write(&dir.join("secrets.yaml"), bundle)?;
                let kind = match node.id.role {
                    Role::ControlPlane => "controlplane",
                    Role::Worker => "worker",
                };
                let generate = format!(
                    "gen config management {server} --with-secrets secrets.yaml \
                     --talos-version {} --kubernetes-version {kubernetes} \
                     --install-disk /dev/vda --install-image {} --with-cluster-discovery=false \
                     --with-docs=false --with-examples=false --output-types {kind} --output -",
                    self.contract(),
                    self.installer(node),
                );
                self.talosctl.run(dir, &generate).await
            }
            Origin::Hosted {
                host,
                address,
                cluster_id,
                cluster_secret,
            } => {
                let quoted = |text: &str| json!(text).to_string();
                let encoded = |pem: &str| BASE64_STANDARD.encode(pem);
                let values: [(&str, &str); _] = [
                    ("HOST", host),
                    ("ADDRESS", &address.to_string()),
                    ("GATEWAY", &GATEWAY.to_string()),
                    ("KUBERNETES_VERSION", kubernetes),
                    ("INSTALLER", &self.installer(node)),
                    ("MACHINE_CA", &encoded(&secrets.ca.certificate)),
                    ("CLUSTER_CA", &encoded(&node.join.ca)),
                    ("MACHINE_TOKEN", &quoted(&secrets.machine_token)),
                    ("CLUSTER_ID", &quoted(cluster_id)),
                    ("CLUSTER_SECRET", &quoted(cluster_secret)),
                ];
                Ok(fill(embedded(&TEMPLATES, "tenant-worker.yaml"), &values))
            }
        }
    }

    fn kubelet_version(&self, node: &NodeSpec) -> &'static str {
        (node.kubelet_version).map_or(self.version.kubernetes(), KubernetesVersion::number)
    }

    fn installer(&self, node: &NodeSpec) -> String {
        install::installer(
            self.version,
            node.iso.as_ref().and_then(|it| it.schematic.as_ref()),
        )
    }

    async fn own_patches(&self, node: &NodeSpec, emulated_cpus: Option<u8>) -> Result<Vec<String>> {
        let values: [(&str, &str); _] = [
            ("LOGS", &format!("tcp://{GATEWAY}:{}", LOG_PORT)),
            ("CLUSTER_DNS", &node.join.cluster_dns().to_string()),
            (
                "CNI_TEMPLATE",
                if node.has_cni {
                    "/var/lab/cni-template.json"
                } else {
                    ""
                },
            ),
            ("NODE_IP", &address_of(node.id).to_string()),
        ];
        // By now the kernel has patched its code. A second emulated CPU can run an instruction
        // that is half patched, which is a panic.
        let online = |cpu| (format!("devices.system.cpu.cpu{cpu}.online"), json!("1"));
        let sysfs: Map<_, _> = (1..emulated_cpus.unwrap_or(1)).map(online).collect();
        let settings = json!({
            "machine": {"kubelet": {"extraArgs": node.kubelet_args}, "sysfs": sysfs},
            "cluster": {"token": node.join.token.reveal()},
        });
        let mut own = vec![
            fill(embedded(&TEMPLATES, "lab.yaml"), &values),
            settings.to_string(),
        ];
        // The base has the Service's name, which stands for the tenant's own address.
        let server = &node.join.server;
        if node.join.cluster == Cluster::Tenant && *server != format!("https://{TENANT}:{API_PORT}")
        {
            own.push(json!({"cluster": {"controlPlane": {"endpoint": server}}}).to_string());
        }
        if node.bootstrap_data.is_some() {
            // A chart knows neither the release that the lab boots, nor a fault that changes the CA.
            let kubelet = format!("ghcr.io/siderolabs/kubelet:v{}", self.kubelet_version(node));
            let settings = json!({
                "machine": {
                    "kubelet": {"image": kubelet},
                    "install": {"disk": "/dev/vda", "image": self.installer(node)},
                },
                "cluster": {"ca": {"crt": BASE64_STANDARD.encode(&node.join.ca)}},
            });
            own.push(settings.to_string());
        }
        if node.iso.is_some() {
            let accel = emulated_cpus.map_or(Accel::Kvm, |_| Accel::Tcg);
            own.push(install::patch(self.version, accel).await.to_string());
        }
        if node.join.services.has_discovery {
            let registries = json!({"kubernetes": {"disabled": true}, "service": {"endpoint": format!("http://{DISCOVERY}")}});
            own.push(
                json!({"cluster": {"discovery": {"enabled": true, "registries": registries}}})
                    .to_string(),
            );
        }
        if let Some(spec) = &node.control_plane {
            own.extend(control_plane_patches(spec)?);
            if emulated_cpus.is_some() {
                let values: [(&str, &str); _] = [
                    ("KUBERNETES_VERSION", self.version.kubernetes()),
                    ("ELECT", &(spec.count > 1).to_string()),
                ];
                own.push(fill(
                    embedded(&TEMPLATES, "emulated-scheduler.yaml"),
                    &values,
                ));
            }
        }
        Ok(own)
    }

    fn user_patches(&self, node: &NodeSpec) -> Vec<Patch> {
        let scenario = node.talos_patches.iter().zip(1..).map(|(patch, n)| Patch {
            label: format!("the scenario's Talos patch {n}"),
            text: patch.to_string(),
        });
        let command_line = match node.id.role {
            Role::ControlPlane => &self.patches.control_planes,
            Role::Worker => &self.patches.workers,
        };
        scenario.chain(command_line.clone()).collect()
    }
}

#[async_trait]
impl GuestConfig for Configurer {
    async fn new_secrets(&self, dir: &Path) -> Result<ManagementSecrets> {
        let generate = format!("gen secrets --talos-version {} -o -", self.contract());
        let bundle = self.talosctl.run(dir, &generate).await?;
        read_bundle(bundle).context("cannot read the secrets that talosctl made")
    }

    /// Talos takes one endpoint for all, and finds the local API server by itself.
    fn joins_through(&self, _control_plane: NodeId) -> NodeId {
        ENTRY
    }

    async fn render(&self, node: &NodeSpec, dir: &Path) -> Result<String> {
        self.config(node, None, dir).await
    }

    fn has_user_input(&self, scenario: &Scenario) -> bool {
        scenario.talos_feature().is_some()
            || scenario.workers.kubernetes_version.is_some()
            || !self.patches.is_empty()
    }
}

fn deletes_hostname(patch: &str) -> bool {
    let documents: Vec<Value> = serde_saphyr::from_multiple(patch).unwrap_or_default();
    (documents.iter()).any(|it| it["kind"] == "HostnameConfig" && it["$patch"] == "delete")
}

/// muster knows a node by its name, and diagnoses it by its token.
fn check_identity(node: &NodeSpec, config: &str) -> Result<()> {
    let documents: Vec<Value> = (config.split("\n---\n"))
        .map(|document| serde_saphyr::from_str(document).unwrap_or_default())
        .collect();
    let values = |path| documents.iter().filter_map(move |it| it.pointer(path));
    let mut names = values("/machine/network/hostname").chain(values("/hostname"));
    ensure!(
        names.all(|name| *name == node.id.to_string()),
        "a patch cannot rename {}: muster knows a node by its name",
        node.id
    );
    ensure!(
        values("/cluster/token").any(|token| *token == node.join.token.reveal()),
        "a patch cannot change cluster.token; set workers.token in the scenario"
    );
    Ok(())
}

fn control_plane_patches(spec: &ControlPlaneSpec) -> Result<Vec<String>> {
    let policy: Value = serde_saphyr::from_str(AUDIT_POLICY)?;
    let values: [(&str, &str); _] = [
        ("AUDIT_POLICY", &policy.to_string()),
        ("AUDIT_WEBHOOK", &audit_webhook(Cluster::Management)),
        ("CLOCK_PORT", &clock::PORT.to_string()),
        ("ELECT", &(spec.count > 1).to_string()),
        ("SUBNET", &SUBNET.to_string()),
    ];
    let mut patches = vec![fill(embedded(&TEMPLATES, "control-plane.yaml"), &values)];
    if spec.is_short_of_memory {
        // The lab trades the API server's memory for speed, and such a node has none to spare.
        patches.push(json!({"cluster": {"apiServer": {"env": {"GOGC": "100"}}}}).to_string());
    }
    if let Some(link) = spec.vip_link {
        let link = json!({"interface": link, "dhcp": true, "vip": {"ip": VIP}});
        patches.push(json!({"machine": {"network": {"interfaces": [link]}}}).to_string());
    }
    Ok(patches)
}
