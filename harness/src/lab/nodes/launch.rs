//! Makes a node's VM, and sees a Talos node through its boot.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};

use super::Nodes;
use crate::{
    guest::{
        NodeSpec, address_of,
        talos::{self, api::NodeApi},
    },
    host::priority::Niceness,
    net::address,
    observe::{Journal, Timeline},
    terms::{NodeId, Role},
    vm::{Launch, Memory, Vm},
};

/// How long a panicking kernel gets to print the rest.
const BACKTRACE_TIME: Duration = Duration::from_millis(500);

impl Nodes {
    pub(super) async fn launch(
        &self,
        spec: &NodeSpec,
        memory: Memory,
        frozen: Option<PathBuf>,
    ) -> Result<Arc<Vm>> {
        let (site, node, name) = (&self.site, spec.id, spec.id.to_string());
        let launch = async {
            let (folder, evidence) = (site.scratch.join(&name), site.evidence.folder.join(&name));
            if !folder.exists() && evidence.exists() {
                set_aside(&evidence)?;
            }
            fs::create_dir_all(&folder)?;
            fs::create_dir_all(&evidence)?;
            let (accel, guest) = (site.setup.accel, &site.setup.guest);
            let size = self.size(node)?;
            site.evidence.redactor.learn(spec.join.token.secret());
            let boot = match (guest.talos(), &frozen) {
                // It has its configuration on its disk.
                (Some(talos), Some(_)) => talos::boot(&talos.files, accel),
                _ => {
                    let boot = guest.prepare(accel, spec, size, &folder).await?;
                    let config = self.learn_from(guest.prepared_config(&folder)?);
                    site.evidence
                        .save(&format!("{name}/config.yaml"), &config)?;
                    boot
                }
            };
            let launch = Launch {
                accel,
                size,
                niceness: match node.role {
                    Role::ControlPlane => Niceness::default(),
                    Role::Worker => self.worker_niceness,
                },
                boot,
                mac: address::mac(address_of(node)).to_string(),
                nic: site.network.attach(&name, address_of(node))?,
                memory,
                frozen,
                folder,
                evidence,
                redactor: site.evidence.redactor.clone(),
                captures: site.setup.captures,
                listener: Arc::new(site.observer(node)),
            };
            launch.start().await
        };
        launch
            .await
            .map(Arc::new)
            .with_context(|| format!("cannot start {node}"))
    }

    /// The configuration of a Talos node that came out of a snapshot with it, made anew. Empty for
    /// any other node, whose own was saved as it started.
    pub async fn restored_config(&self, node: NodeId) -> Result<String> {
        let (site, guest) = (&self.site, &self.site.setup.guest);
        let folder = site.scratch.join(node.to_string());
        let spec = self.state().running.get(&node).map(|it| it.spec.clone());
        let is_restored = site.journal.read(|seen| seen.boot_count(node) == 0);
        let Some((talos, spec)) = guest.talos().zip(spec).filter(|_| is_restored) else {
            return Ok(String::new());
        };
        (talos.write_config(site.setup.accel, &spec, self.size(node)?, &folder)).await?;
        Ok(self.learn_from(guest.prepared_config(&folder)?))
    }

    /// Talos's fields hold secrets that have no telling form, and a patch may add more.
    fn learn_from(&self, config: String) -> String {
        if self.site.setup.guest.talos().is_some() {
            let documents = serde_saphyr::from_multiple(&config).unwrap_or_default();
            (self.site.evidence.redactor).learn_fields(&serde_json::Value::Array(documents));
        }
        config
    }

    pub(super) async fn open_talos_api(&self, spec: &NodeSpec) -> Result<Option<Arc<NodeApi>>> {
        let Some(talos) = self.site.setup.guest.talos() else {
            return Ok(None);
        };
        let folder = self.site.scratch.join(spec.id.to_string());
        let talosctl = &talos.configurer.talosctl;
        let api = NodeApi::open(talosctl, &self.site.network, spec, &folder).await?;
        Ok(Some(Arc::new(api)))
    }
}

/// A replaced machine's logs move to `NODE.replaced-1`, and so on.
fn set_aside(evidence: &Path) -> io::Result<()> {
    let mut names = (1_u32..).map(|n| evidence.with_extension(format!("replaced-{n}")));
    names
        .find(|name| !name.exists())
        .map_or(Ok(()), |name| fs::rename(evidence, name))
}

/// Configures the node, and halts it if its kernel panics: Talos would restart it without a word.
pub async fn attend_talos(api: &NodeApi, vm: &Vm, node: NodeId, journal: &Journal) -> Result<()> {
    let halt = async {
        let panicked = |seen: &Timeline| seen.has_panicked(node).then_some(());
        journal.until(panicked).await;
        tokio::time::sleep(BACKTRACE_TIME).await;
        vm.pause().await
    };
    tokio::try_join!(api.configure(journal), halt).map(drop)
}
