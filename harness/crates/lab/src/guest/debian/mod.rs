//! A plain Linux node, built from Debian's packages and upstream's kubelet.

mod config;
mod control_plane;
mod node;
mod service;
#[cfg(test)]
mod tests;
use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
use async_trait::async_trait;
pub use config::DebianConfig;
use muster_core::{Accel, CONSOLE, Event, Guest, NodeId, Stage};
use muster_images::{Cache, DebianGuest, KubernetesVersion, Tool};
use node::DebianNode;

use super::{GuestConfig, GuestEnv, GuestNode, GuestOs, Machine, spec::AUDIT_POLICY};
use crate::{
    cache::{fetch, key::Key, snapshot},
    progress::Progress,
    vm::{Boot, Vm},
};

/// A panic halts, so that its text stays on the console. Coarse timers keep Go's runtime from
/// waking an emulated CPU every few microseconds. The boot script starts the CPUs after the first.
/// The rest skips self-tests, hardening and timer checks, which under emulation cost seconds or
/// fail on a busy host.
const KERNEL_ARGS: &str = "console=ttyS0 loglevel=6 printk.devkmsg=on panic=0 mitigations=off \
    cryptomgr.notests no_timer_check tsc=reliable nowatchdog audit=0 apparmor=0 init_on_alloc=0 \
    highres=off maxcpus=1";

pub fn stage_on_console(line: &str) -> Option<Stage> {
    match line.split_once("] node: ")?.1.trim_end() {
        "kernel started init" => Some(Stage::Booted),
        "configuration loaded" => Some(Stage::Configured),
        "/var is mounted" => Some(Stage::StorageReady),
        "clock is synchronised" => Some(Stage::TimeSynced),
        _ => None,
    }
}

/// Enough to boot as far as the first stage.
pub fn probe(files: &DebianGuest) -> Boot {
    Boot {
        kernel: files.kernel.clone(),
        initramfs: files.initramfs.clone(),
        kernel_args: KERNEL_ARGS.to_owned(),
        ..Boot::default()
    }
}

pub struct Debian {
    pub files: DebianGuest,
    cache: Cache,
    progress: Progress,
}

impl Debian {
    #[cfg(test)]
    pub fn of(files: DebianGuest, cache: &std::path::Path) -> Debian {
        Debian {
            files,
            cache: Cache::at(cache.into()).unwrap(),
            progress: Progress::default(),
        }
    }

    pub async fn fetch(cache: &Cache, progress: &Progress) -> Result<Debian> {
        Ok(Debian {
            files: fetch::ensure(cache, progress, DebianGuest::ensure).await?,
            cache: cache.clone(),
            progress: progress.clone(),
        })
    }

    /// The kubelet is a part of the root file system.
    async fn rootfs(&self, kubelet: Option<KubernetesVersion>) -> Result<PathBuf> {
        let Some(version) = kubelet else {
            return Ok(self.files.rootfs.clone());
        };
        let build = move |cache: &Cache, say: muster_images::Progress| {
            DebianGuest::with_kubelet(version, cache, say)
        };
        Ok(fetch::ensure(&self.cache, &self.progress, build)
            .await?
            .rootfs)
    }
}

#[async_trait]
impl GuestOs for Debian {
    fn kind(&self) -> Guest {
        Guest::Debian
    }

    fn config(&self) -> &dyn GuestConfig {
        &DebianConfig
    }

    async fn fetch_kubelet(&self, version: KubernetesVersion) -> Result<()> {
        self.rootfs(Some(version)).await.map(drop)
    }

    fn versions(&self) -> Vec<(&'static str, String)> {
        vec![
            ("kubernetes", Tool::KubeApiserver.version().to_owned()),
            ("etcd", Tool::Etcd.version().to_owned()),
        ]
    }

    fn add_to_key(&self, key: &mut Key) {
        key.add([&self.files.digest]);
        key.add([node::JOIN_RBAC, node::BOOTSTRAP_TOKEN, AUDIT_POLICY]);
        key.add(config::KUBELET_FLAGS);
        key.add(config::CONTROL_PLANE_FLAGS);
        key.add_tree(&config::TEMPLATES);
    }

    fn snapshot_life(&self) -> Duration {
        snapshot::LONGEST_LIFE
    }

    fn idle_cores(&self) -> usize {
        0
    }

    fn pulls_images(&self) -> bool {
        false
    }

    fn log_names(&self) -> &'static [&'static str] {
        &[CONSOLE, "kubelet", "containerd"]
    }

    fn boot(&self, _accel: Accel) -> Boot {
        Boot {
            log_ports: &["kubelet", "containerd"],
            has_agent: true,
            ..probe(&self.files)
        }
    }

    async fn prepare(&self, machine: &Machine<'_>) -> Result<(Boot, String)> {
        let files = config::files(machine.spec)?;
        let read_only_disks = vec![
            self.rootfs(machine.spec.kubelet_version).await?,
            config::write_disk(&files, &machine.dir)?,
        ];
        Ok((
            Boot {
                read_only_disks,
                ..self.boot(machine.accel)
            },
            config::listing(&files),
        ))
    }

    /// The disk of a running node cannot change, so its next boot gets a new one.
    async fn write_config(&self, machine: &Machine<'_>) -> Result<String> {
        Ok(config::listing(&config::files(machine.spec)?))
    }

    fn console_event(&self, node: NodeId, line: &str) -> Result<Option<Event>> {
        Ok(stage_on_console(line).map(|stage| Event::reached(node, stage)))
    }

    async fn open_node(
        &self,
        machine: &Machine<'_>,
        vm: Arc<Vm>,
        _env: GuestEnv,
    ) -> Result<Arc<dyn GuestNode>> {
        Ok(Arc::new(DebianNode {
            node: machine.spec.id,
            vm,
        }))
    }
}
