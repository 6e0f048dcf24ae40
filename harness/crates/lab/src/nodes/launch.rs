//! Makes a node's VM, and keeps its configuration as evidence.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use muster_core::{NodeId, Role};

use super::{Handle, Nodes, observer::NodeObserver};
use crate::{
    guest::{Machine, NodeSpec},
    host::priority::Niceness,
    net::address::{self, address_of},
    vm::{Launch, Memory},
};

/// The name of a node's configuration in its evidence.
pub const CONFIG: &str = "config.yaml";

impl Nodes {
    pub(super) async fn launch(
        &self,
        spec: &NodeSpec,
        memory: Memory,
        snapshot_dir: Option<PathBuf>,
    ) -> Result<Handle> {
        let (context, node, name) = (&self.context, spec.id, spec.id.to_string());
        let launch = async {
            let (machine, evidence) = (self.machine(spec)?, context.evidence.dir.join(&name));
            if !machine.dir.exists() && evidence.exists() {
                set_aside(&evidence)?;
            }
            fs::create_dir_all(&machine.dir)?;
            fs::create_dir_all(&evidence)?;
            let guest = &context.setup.guest;
            context.evidence.redactor.learn(spec.join.token.secret());
            let (boot, config) = match snapshot_dir {
                Some(_) => guest.prepare_restore(&machine).await?,
                None => guest
                    .prepare(&machine)
                    .await
                    .map(|(boot, config)| (boot, Some(config)))?,
            };
            if let Some(config) = config {
                context
                    .evidence
                    .save(&format!("{name}/{CONFIG}"), &self.learn_from(config))?;
            }
            let launch = Launch {
                accel: machine.accel,
                size: machine.size,
                niceness: match node.role {
                    Role::ControlPlane => Niceness::default(),
                    Role::Worker => self.booting_niceness,
                },
                runs_operators: self.has_operators && node.role == Role::ControlPlane,
                boot,
                mac: address::mac(address_of(node)).to_string(),
                nic: context.network.attach(&name, address_of(node))?,
                memory,
                snapshot_dir,
                dir: machine.dir.clone(),
                evidence,
                redactor: context.evidence.redactor.clone(),
                captures: context.setup.captures,
                tasks: context.tasks.clone(),
                listener: Arc::new(NodeObserver::new(context, node)),
            };
            let vm = Arc::new(launch.start().await?);
            let os = guest
                .open_node(&machine, vm.clone(), context.guest_env())
                .await?;
            anyhow::Ok(Handle { node, vm, os })
        };
        launch.await.with_context(|| format!("cannot start {node}"))
    }

    pub(super) fn machine<'a>(&self, spec: &'a NodeSpec) -> Result<Machine<'a>> {
        Ok(Machine {
            spec,
            accel: self.context.setup.accel,
            size: self.size(spec.id)?,
            dir: self.context.scratch.join(spec.id.to_string()),
        })
    }

    /// The configuration of a node that came out of a snapshot with it, made anew. Empty if the
    /// node's own was saved as it started.
    pub async fn unsaved_config(&self, node: NodeId) -> Result<String> {
        let is_saved = self
            .context
            .evidence
            .dir
            .join(format!("{node}/{CONFIG}"))
            .exists();
        if is_saved {
            return Ok(String::new());
        }
        self.rewrite_config(node).await
    }

    /// A node that came out of a snapshot has its configuration only on its disk. Empty if it is off.
    pub async fn rewrite_config(&self, node: NodeId) -> Result<String> {
        let Some(spec) = self.state().running.get(&node).map(|it| it.spec.clone()) else {
            return Ok(String::new());
        };
        let config = (self.context.setup.guest.write_config(&self.machine(&spec)?)).await?;
        Ok(self.learn_from(config))
    }

    /// A configuration's fields hold secrets that have no telling form, and a patch may add more.
    fn learn_from(&self, config: String) -> String {
        let documents = serde_saphyr::from_multiple(&config).unwrap_or_default();
        self.context
            .evidence
            .redactor
            .learn_fields(&serde_json::Value::Array(documents));
        config
    }
}

/// A replaced machine's logs move to `NODE.replaced-1`, and so on.
fn set_aside(evidence: &Path) -> io::Result<()> {
    let mut names = (1_u32..).map(|n| evidence.with_extension(format!("replaced-{n}")));
    names
        .find(|name| !name.exists())
        .map_or(Ok(()), |name| fs::rename(evidence, name))
}
