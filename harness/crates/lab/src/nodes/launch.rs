//! Makes a node's VM, and sees a Talos node through its boot.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use muster_collect::Journal;
use muster_core::{NodeId, Role, Timeline};

use super::{Nodes, observer::NodeObserver};
use crate::{
    guest::{
        NodeSpec,
        talos::{self, api::NodeApi},
    },
    host::priority::Niceness,
    net::address::{self, address_of},
    vm::{Launch, Memory, Vm},
};

/// How long a panicking kernel gets to print the rest.
const BACKTRACE_TIME: Duration = Duration::from_millis(500);

impl Nodes {
    pub(super) async fn launch(
        &self,
        spec: &NodeSpec,
        memory: Memory,
        snapshot_dir: Option<PathBuf>,
    ) -> Result<Arc<Vm>> {
        let (context, node, name) = (&self.context, spec.id, spec.id.to_string());
        let launch = async {
            let (dir, evidence) = (
                context.scratch.join(&name),
                context.evidence.dir.join(&name),
            );
            if !dir.exists() && evidence.exists() {
                set_aside(&evidence)?;
            }
            fs::create_dir_all(&dir)?;
            fs::create_dir_all(&evidence)?;
            let (accel, guest) = (context.setup.accel, &context.setup.guest);
            let size = self.size(node)?;
            context.evidence.redactor.learn(spec.join.token.secret());
            let boot = match (guest.talos(), &snapshot_dir) {
                // It has its configuration on its disk.
                (Some(talos), Some(_)) => talos::boot(&talos.files, accel),
                _ => {
                    let boot = guest.prepare(accel, spec, size, &dir).await?;
                    let config = self.learn_from(guest.prepared_config(&dir)?);
                    context
                        .evidence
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
                nic: context.network.attach(&name, address_of(node))?,
                memory,
                snapshot_dir,
                dir,
                evidence,
                redactor: context.evidence.redactor.clone(),
                captures: context.setup.captures,
                tasks: context.tasks.clone(),
                listener: Arc::new(NodeObserver::new(context, node)),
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
        let (context, guest) = (&self.context, &self.context.setup.guest);
        let dir = context.scratch.join(node.to_string());
        let spec = self.state().running.get(&node).map(|it| it.spec.clone());
        let is_restored = context.journal.read(|seen| seen.boot_count(node) == 0);
        let Some((talos, spec)) = guest.talos().zip(spec).filter(|_| is_restored) else {
            return Ok(String::new());
        };
        (talos.write_config(context.setup.accel, &spec, self.size(node)?, &dir)).await?;
        Ok(self.learn_from(guest.prepared_config(&dir)?))
    }

    /// Talos's fields hold secrets that have no telling form, and a patch may add more.
    fn learn_from(&self, config: String) -> String {
        if self.context.setup.guest.talos().is_some() {
            let documents = serde_saphyr::from_multiple(&config).unwrap_or_default();
            (self.context.evidence.redactor).learn_fields(&serde_json::Value::Array(documents));
        }
        config
    }

    pub(super) async fn open_talos_api(&self, spec: &NodeSpec) -> Result<Option<Arc<NodeApi>>> {
        let Some(talos) = self.context.setup.guest.talos() else {
            return Ok(None);
        };
        let dir = self.context.scratch.join(spec.id.to_string());
        let talosctl = &talos.configurer.talosctl;
        let api = NodeApi::open(talosctl, &self.context.network, spec, &dir).await?;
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
