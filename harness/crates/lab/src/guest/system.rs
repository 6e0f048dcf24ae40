//! The one door to both guests, for all that each node needs of its system.

use std::{fs, path::Path, time::Duration};

use anyhow::Result;
use muster_core::{Accel, Event, Guest, MachineSize, NodeId};
use muster_images::DebianGuest;

use super::{CONFIG, ManagementSecrets, NodeSpec, debian, talos};
use crate::{
    cache::snapshot,
    net::Network,
    vm::{Boot, Vm},
};

pub enum System {
    Debian(DebianGuest),
    Talos(talos::Talos),
}

impl System {
    /// Whether a line of either guest's console shows that its kernel has started its first program.
    pub fn shows_boot(line: &str) -> bool {
        debian::stage_on_console(line).is_some()
            || line.contains(muster_collect::talos::logs::BOOTING)
    }

    pub fn kind(&self) -> Guest {
        match self {
            System::Debian(_) => Guest::Debian,
            System::Talos(_) => Guest::Talos,
        }
    }

    pub fn talos(&self) -> Option<&talos::Talos> {
        match self {
            System::Debian(_) => None,
            System::Talos(talos) => Some(talos),
        }
    }

    /// `dir` is for scratch.
    pub async fn new_secrets(&self, dir: &Path) -> Result<ManagementSecrets> {
        match self {
            System::Debian(_) => ManagementSecrets::generate(),
            System::Talos(talos) => talos.configurer.new_secrets(dir).await,
        }
    }

    /// All that is the same for every node.
    pub fn boot(&self, accel: Accel) -> Boot {
        match self {
            System::Debian(guest) => debian::boot(guest),
            System::Talos(talos) => talos::boot(&talos.files, accel),
        }
    }

    /// Writes what the node boots from into `dir`.
    pub async fn prepare(
        &self,
        accel: Accel,
        node: &NodeSpec,
        size: MachineSize,
        dir: &Path,
    ) -> Result<Boot> {
        match self {
            System::Debian(guest) => debian::prepare(guest, node, dir),
            System::Talos(talos) => talos.prepare(accel, node, size, dir).await,
        }
    }

    /// The configuration that [`Self::prepare`] wrote into `dir`, with its secrets.
    pub fn prepared_config(&self, dir: &Path) -> Result<String> {
        Ok(fs::read_to_string(dir.join(CONFIG))?)
    }

    /// What a line of the console means on this system.
    pub fn console_event(&self, node: NodeId, line: &str) -> Option<Event> {
        match self {
            System::Debian(_) => Some(Event::reached(node, debian::stage_on_console(line)?)),
            System::Talos(_) => muster_collect::talos::logs::console_event(node, line),
        }
    }

    /// Steps a restored node's clock, which stood still, to the gateway's.
    pub async fn set_clock(&self, network: &Network, node: NodeId, vm: &Vm) -> Result<()> {
        match self {
            System::Debian(_) => vm.run(debian::SET_CLOCK).await.map(drop),
            System::Talos(_) => talos::clock::set(network, node).await,
        }
    }

    pub fn snapshot_life(&self) -> Duration {
        match self {
            System::Debian(_) => snapshot::LONGEST_LIFE,
            System::Talos(_) => talos::SNAPSHOT_LIFE,
        }
    }
}
