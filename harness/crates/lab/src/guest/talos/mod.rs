//! Talos Linux, driven through the official `talosctl`.

pub mod api;
pub mod clock;
mod config;
mod disk;
mod secrets;
pub mod trustd;

use std::{path::Path, time::Duration};

use anyhow::Result;
pub use muster_collect::talos::talosctl::Talosctl;
use muster_core::{Accel, MachineSize};
use muster_images::{TalosFiles, TalosVersion};

use super::{CONFIG, NodeSpec};
use crate::{host::private, vm::Boot};
pub use config::{Configurer, Patch, Patches, TEMPLATES};
pub use secrets::{Origin, Secrets};

/// The Talos API's certificates last a day, and their renewal timer stands still in a snapshot.
/// The tenant's snapshot is made from the management cluster's, so the two ages add up.
pub const SNAPSHOT_LIFE: Duration = Duration::from_secs(10 * 3600);

/// Talos refuses to boot without the first two. The dashboard would take over the console.
const KERNEL_ARGS: &str = "slab_nomerge pti=on talos.platform=metal console=ttyS0 loglevel=6 \
    printk.devkmsg=on net.ifnames=0 talos.dashboard.disabled=1 talos.auditd.disabled=1";

/// These undo hardening and skip checks that are costly to emulate. Talos reads the first `pti`,
/// and the kernel the last. The configuration starts the CPUs after the first.
const EMULATION_ARGS: &str = "pti=off mitigations=off init_on_alloc=0 cryptomgr.notests \
    no_timer_check tsc=reliable nowatchdog highres=off maxcpus=1";

pub struct Talos {
    pub files: TalosFiles,
    pub configurer: Configurer,
}

/// All that is the same for every node.
pub fn boot(files: &TalosFiles, accel: Accel) -> Boot {
    Boot {
        kernel: files.kernel.clone(),
        initramfs: files.initramfs.clone(),
        kernel_args: match accel {
            Accel::Kvm => KERNEL_ARGS.to_owned(),
            Accel::Tcg => format!("{KERNEL_ARGS} {EMULATION_ARGS}"),
        },
        reboots: true,
        ..Boot::default()
    }
}

impl Talos {
    /// Writes the node's configuration into `dir`, and a first state of its disk.
    pub async fn prepare(
        &self,
        accel: Accel,
        node: &NodeSpec,
        size: MachineSize,
        dir: &Path,
    ) -> Result<Boot> {
        self.write_config(accel, node, size, dir).await?;
        Ok(Boot {
            first_disk: disk::as_installed(self.configurer.version, size.disk, dir)?,
            ..boot(&self.files, accel)
        })
    }

    pub async fn write_config(
        &self,
        accel: Accel,
        node: &NodeSpec,
        size: MachineSize,
        dir: &Path,
    ) -> Result<()> {
        let late_cpus = match accel {
            Accel::Tcg => size.cpus.saturating_sub(1),
            Accel::Kvm => 0,
        };
        let config = self.configurer.config(node, late_cpus, dir).await?;
        private::write(&dir.join(CONFIG), config)
    }
}

/// The gateway's port for service logs.
pub const LOG_PORT: u16 = 5140;

/// The version that this console line announces, if it is one that muster knows.
pub fn version_on_console(line: &str) -> Option<TalosVersion> {
    let tag = line.split_once("] [talos] [initramfs] booting Talos ")?.1;
    // A build from source may carry a suffix.
    tag.split(['-', ' ']).next()?.parse().ok()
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
