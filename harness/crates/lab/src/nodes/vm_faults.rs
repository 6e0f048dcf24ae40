//! What can befall a node's hardware while it has power.

use anyhow::{Context, Result, ensure};
use muster_collect::unix_s;
use muster_core::{Event, NodeId};

use super::{Handle, Nodes};
use crate::vm::{DiskHealth, Vm};

impl Nodes {
    /// It holds at once, and across power cycles.
    pub async fn change_disk(
        &self,
        node: NodeId,
        change: impl FnOnce(&mut DiskHealth),
    ) -> Result<()> {
        let health = {
            let mut state = self.state();
            let health = state.disks.entry(node).or_default();
            change(health);
            *health
        };
        match self.handle(node) {
            Some(handle) => handle.vm.impair_disk(health).await,
            None => Ok(()),
        }
    }

    pub async fn reset(&self, node: NodeId) -> Result<()> {
        let (handle, journal) = (self.booted(node)?, &self.context.journal);

        handle.vm.reset().await?;
        let unix_s = unix_s();
        journal.record(Event::Rebooted { node, unix_s });
        Ok(())
    }

    pub async fn pause(&self, node: NodeId) -> Result<()> {
        let vm = self.booted(node)?.vm;
        vm.pause().await?;
        ensure!(!vm.is_running().await?, "{node} runs on after its pause");
        self.context.journal.record(Event::Paused { node });
        Ok(())
    }

    pub async fn resume(&self, node: NodeId) -> Result<()> {
        // A pool may have replaced the machine with one that waits for its turn.
        let Ok(handle) = self.booted(node) else {
            return Ok(());
        };
        handle.vm.resume().await?;
        self.context.journal.record(Event::Resumed { node });
        Ok(())
    }

    pub(super) async fn impair_new_disk(&self, node: NodeId, vm: &Vm) -> Result<()> {
        let health = self.state().disks.get(&node).copied().unwrap_or_default();
        if health == DiskHealth::default() {
            Ok(())
        } else {
            vm.impair_disk(health).await
        }
    }

    /// One that waits for its turn has a VM, and no power yet.
    pub fn booted(&self, node: NodeId) -> Result<Handle> {
        let is_queued = self.context.journal.read(|seen| seen.is_queued(node));
        (self.handle(node).filter(|_| !is_queued)).with_context(|| format!("{node} has no power"))
    }
}
