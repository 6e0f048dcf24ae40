//! Talos Linux, driven through the official `talosctl`.

mod clock;
mod config;
mod disk;
mod install;
mod node;
mod options;
mod secrets;
pub mod trustd;
use std::{
    net::SocketAddrV4,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Result, bail};
use async_trait::async_trait;
pub use config::{Configurer, Patch, Patches};
use muster_collect::talos::logs;
use muster_core::{Accel, CONSOLE, Event, Guest, NodeId};
use muster_images::{Cache, KubernetesVersion, TalosFiles, TalosIso, TalosVersion, Tool};
use muster_scenario::Iso;
use node::TalosNode;
pub use options::TalosOptions;
pub use secrets::{Origin, Secrets};

use super::{GuestConfig, GuestEnv, GuestNode, GuestOs, Machine, spec::AUDIT_POLICY};
use crate::{
    cache::key::Key,
    host::private,
    net::{
        Service,
        address::{GATEWAY, node_at},
    },
    progress::Progress,
    vm::{self, Boot, Vm},
};

/// The Talos API's certificates last a day, and their renewal timer stands still in a snapshot.
/// Each of a lab's three layers is made from the one below, so their ages add up.
const SNAPSHOT_LIFE: Duration = Duration::from_secs(7 * 3600);

/// All that is the same for every node.
pub fn boot(files: &TalosFiles, accel: Accel) -> Boot {
    Boot {
        kernel: files.kernel.clone(),
        initramfs: files.initramfs.clone(),
        kernel_args: install::all_kernel_args(accel),
        reboots: true,
        ..Boot::default()
    }
}

/// The gateway's port for service logs.
const LOG_PORT: u16 = 5140;

/// The version that this console line announces, if it is one that muster knows.
pub fn version_on_console(line: &str) -> Option<TalosVersion> {
    let tag = line.split_once("] [talos] [initramfs] booting Talos ")?.1;
    // A build from source may carry a suffix.
    tag.split(['-', ' ']).next()?.parse().ok()
}

pub struct Talos {
    pub files: TalosFiles,
    pub configurer: Configurer,
    options: TalosOptions,
    cache: Cache,
    progress: Progress,
    /// Whether the files have shown the version that they are taken for. A node may be upgraded after that.
    is_verified: AtomicBool,
}

impl Talos {
    pub async fn fetch(options: TalosOptions, cache: &Cache, progress: &Progress) -> Result<Talos> {
        let files = options.fetch_files(cache, progress).await?;
        let configurer = options.fetch_config(cache, progress).await?;
        Ok(Talos::of(files, configurer, options, cache, progress))
    }

    pub fn of(
        files: TalosFiles,
        configurer: Configurer,
        options: TalosOptions,
        cache: &Cache,
        progress: &Progress,
    ) -> Talos {
        Talos {
            files,
            configurer,
            options,
            cache: cache.clone(),
            progress: progress.clone(),
            is_verified: AtomicBool::new(false),
        }
    }

    async fn iso(&self, iso: &Iso) -> Result<TalosIso> {
        self.options
            .fetch_iso(iso, &self.cache, &self.progress)
            .await
    }

    /// With a copy of its ISO, if it has one.
    async fn boot_of(&self, machine: &Machine<'_>) -> Result<Boot> {
        let mut boot = self.boot(machine.accel);
        if let Some(iso) = &machine.spec.iso {
            let (iso, args) = (
                self.iso(iso).await?,
                install::extra_kernel_args(machine.accel).await,
            );
            let copy = boot.iso.insert(machine.dir.join("talos.iso")).clone();
            tokio::task::spawn_blocking(move || iso.copy_with(&args, &copy)).await??;
        }
        Ok(boot)
    }
}

#[async_trait]
impl GuestOs for Talos {
    fn kind(&self) -> Guest {
        Guest::Talos
    }

    fn config(&self) -> &dyn GuestConfig {
        &self.configurer
    }

    fn release(&self) -> Option<TalosVersion> {
        Some(self.configurer.version)
    }

    async fn with_release(
        &self,
        version: TalosVersion,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<Result<Arc<dyn GuestOs>, String>> {
        if self.options.files.is_some() {
            return Ok(Err(format!(
                "it needs Talos {version}, and --talos-assets holds another"
            )));
        }
        let options = TalosOptions {
            version,
            ..self.options.clone()
        };
        Ok(Ok(Arc::new(Talos::fetch(options, cache, progress).await?)))
    }

    fn kubernetes(&self) -> KubernetesVersion {
        self.configurer.version.newest_pinned_kubernetes()
    }

    async fn fetch_iso(&self, iso: &Iso) -> Result<()> {
        self.iso(iso).await.map(drop)
    }

    fn versions(&self) -> Vec<(&'static str, String)> {
        let version = self.configurer.version;
        vec![
            ("talos", version.to_string()),
            ("kubernetes", version.kubernetes().to_owned()),
            ("talosctl", Tool::Talosctl.version().to_owned()),
        ]
    }

    fn add_to_key(&self, key: &mut Key) {
        let Configurer {
            version, patches, ..
        } = &self.configurer;
        key.add([&self.files.digest, &version.to_string()]);
        key.add([version.kubernetes(), Tool::Talosctl.version(), AUDIT_POLICY]);
        key.add(patches.control_planes.iter().map(|patch| &patch.text));
        key.add_tree(&config::TEMPLATES);
    }

    fn snapshot_life(&self) -> Duration {
        SNAPSHOT_LIFE
    }

    fn idle_cores(&self) -> usize {
        1
    }

    fn pulls_images(&self) -> bool {
        true
    }

    fn restarts_on_clock_jump(&self) -> bool {
        true
    }

    fn log_names(&self) -> &'static [&'static str] {
        &[CONSOLE, logs::SERVICES]
    }

    fn check_shell(&self) -> Result<()> {
        bail!("Talos has no shell; `muster status` prints a TALOSCONFIG line for talosctl")
    }

    fn serve(&self, env: &GuestEnv) -> Vec<Service> {
        vec![receive_logs(env)]
    }

    fn boot(&self, accel: Accel) -> Boot {
        boot(&self.files, accel)
    }

    async fn prepare(&self, machine: &Machine<'_>) -> Result<(Boot, String)> {
        let config = self.write_config(machine).await?;
        let mut boot = self.boot_of(machine).await?;
        if boot.iso.is_none() {
            boot.first_disk =
                disk::as_installed(self.configurer.version, machine.size.disk, &machine.dir)?;
        }
        Ok((boot, config))
    }

    async fn prepare_restore(&self, machine: &Machine<'_>) -> Result<(Boot, Option<String>)> {
        self.is_verified.store(true, Ordering::Relaxed);
        Ok((self.boot_of(machine).await?, None))
    }

    async fn write_config(&self, machine: &Machine<'_>) -> Result<String> {
        let emulated_cpus = (machine.accel == Accel::Tcg).then_some(machine.size.cpus);
        let config = self
            .configurer
            .config(machine.spec, emulated_cpus, &machine.dir)
            .await?;
        private::write(&machine.dir.join(node::CONFIG), &config)?;
        Ok(config)
    }

    fn console_event(&self, node: NodeId, line: &str) -> Result<Option<Event>> {
        // Files from a directory do not say which version they are until they boot.
        let expected = self.configurer.version;
        if let Some(found) = version_on_console(line)
            && !self
                .is_verified
                .fetch_or(found.minor() == expected.minor(), Ordering::Relaxed)
            && found.minor() != expected.minor()
        {
            bail!(
                "it boots Talos {found}, but was configured for {expected}; add --talos-version {found}"
            );
        }
        Ok(logs::console_event(node, line))
    }

    async fn open_node(
        &self,
        machine: &Machine<'_>,
        vm: Arc<Vm>,
        env: GuestEnv,
    ) -> Result<Arc<dyn GuestNode>> {
        Ok(Arc::new(
            TalosNode::open(&self.configurer.talosctl, machine, vm, env).await?,
        ))
    }
}

fn receive_logs(env: &GuestEnv) -> Service {
    let GuestEnv {
        network,
        journal,
        evidence,
        ..
    } = env.clone();
    let at = SocketAddrV4::new(GATEWAY, LOG_PORT);
    network.serve(at, async move |stream| {
        let node = node_at(*stream.peer().ip())?;
        let path = evidence.dir.join(format!("{node}/{}.log", logs::SERVICES));
        let record = |line: &str| {
            if let Some(event) = logs::service_event(node, line) {
                journal.record(event);
            }
        };
        // A broken connection is no error: Talos makes a new one.
        vm::log::copy(stream, &path, &evidence.redactor, record)
            .await
            .ok()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_console_names_the_version() {
        let console =
            include_str!("../../../../../tests/data/talos-v1.11.6/small-disk/console.log");
        let mut lines = console.lines().map(str::trim_end);
        let version = lines.find_map(super::version_on_console).unwrap();
        assert_eq!(version.to_string(), "v1.11.6");
    }
}
