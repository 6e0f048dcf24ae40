//! Brings a lab to a scenario's starting point: from a snapshot if there is one, and else cold,
//! leaving snapshots behind.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::future::try_join_all;

use super::{Lab, key};
use crate::{
    cache::snapshot::{Found, Snapshot, Vacancy, look_up},
    guest::debian,
    report::Start,
    scenario::Origin,
    tenant::Tenant,
    vm::Memory,
};

/// A healthy restore takes seconds.
const RESTORE_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    Snapshots,
    Nothing,
}

/// A snapshot did not come back to life. The lab that tried it is spoilt.
#[derive(Debug, thiserror::Error)]
#[error("a snapshot did not work, and has been removed")]
pub struct StaleSnapshot;

impl Lab {
    pub async fn bring_up(&mut self, reuse: Reuse) -> Result<Start> {
        match (self.scenario.from, reuse) {
            (Origin::Nothing, _) => {}
            (Origin::Management, Reuse::Snapshots) => return self.warm_management(Memory::CopyOnWrite).await,
            (Origin::Tenant, Reuse::Snapshots) => return self.warm_tenant().await,
            (origin, Reuse::Nothing) => {
                self.start_control_planes(Memory::Anonymous).await?;
                self.management().await?;
                if origin == Origin::Tenant {
                    self.start_tenant().await?;
                }
            }
        }
        Ok(Start::Cold)
    }

    async fn warm_management(&mut self, memory: Memory) -> Result<Start> {
        match self.look_up(Origin::Management).await? {
            Found::Snapshot(snapshot) => self.restore(&snapshot, Origin::Management, memory).await,
            Found::Vacancy(vacancy) => {
                self.start_control_planes(Memory::Freezable).await?;
                self.freeze(vacancy, "freezing the management cluster").await
            }
        }
    }

    async fn warm_tenant(&mut self) -> Result<Start> {
        match self.look_up(Origin::Tenant).await? {
            Found::Snapshot(snapshot) => self.restore(&snapshot, Origin::Tenant, Memory::CopyOnWrite).await,
            Found::Vacancy(vacancy) => {
                self.warm_management(Memory::Freezable).await?;
                self.start_tenant().await?;
                self.freeze(vacancy, "freezing the lab with its tenant").await
            }
        }
    }

    async fn look_up(&self, level: Origin) -> Result<Found> {
        let setup = &self.site.setup;
        let name = key::snapshot_name(setup, &self.scenario.control_planes, level);
        look_up(setup.cache.root(), &name, || setup.progress.doing("waiting for another run to build this lab")).await
    }

    /// All VMs stop before any is saved, so that the snapshot is of one instant.
    async fn freeze(&self, vacancy: Vacancy, phase: &str) -> Result<Start> {
        let secrets = self.management().await?.secrets.clone();
        let freeze = async {
            let vms = self.nodes.running();
            try_join_all(vms.values().map(|vm| vm.pause())).await?;
            for (node, vm) in &vms {
                vm.freeze(&vacancy.folder().join(node.to_string())).await?;
            }
            vacancy.fill(secrets)?;
            self.resume().await?;
            self.set_clocks().await
        };
        self.site.phase(phase, freeze).await.map(|()| Start::Cold)
    }

    async fn restore(&mut self, snapshot: &Snapshot, level: Origin, memory: Memory) -> Result<Start> {
        let site = self.site.clone();
        let thaw = async {
            tokio::select! {
                thawed = self.thaw(snapshot, level, memory) => thawed,
                breakdown = site.journal.breakdown() => Err(breakdown),
                () = tokio::time::sleep(RESTORE_LIMIT) => Err(anyhow!("its API servers do not answer")),
            }
        };
        let restored = site.phase("restoring the lab", thaw).await;
        restored.inspect_err(|_| snapshot.discard()).context(StaleSnapshot).map(|()| Start::Warm)
    }

    async fn thaw(&mut self, snapshot: &Snapshot, level: Origin, memory: Memory) -> Result<()> {
        let management = self.open_management(snapshot.secrets.clone()).await?;
        let restore = management.control_planes()?.into_iter().map(|spec| {
            let frozen = snapshot.folder.join(spec.id.to_string());
            self.nodes.restore(spec, memory, frozen)
        });
        try_join_all(restore).await?;
        self.resume().await?;
        let tenant = async {
            if level != Origin::Tenant {
                return Ok(None);
            }
            Tenant::adopt(&self.site, &management.api, self.nodes.clone(), &self.scenario.workers).await.map(Some)
        };
        let management = async { anyhow::Ok(management.adopt().await) };
        let (tenant, (), ()) = tokio::try_join!(tenant, management, self.set_clocks())?;
        self.tenant = tenant;
        Ok(())
    }

    async fn resume(&self) -> Result<()> {
        try_join_all(self.nodes.running().values().map(|vm| vm.resume())).await.map(drop)
    }

    async fn set_clocks(&self) -> Result<()> {
        let set = try_join_all(self.nodes.running().values().map(|vm| vm.run(debian::SET_CLOCK))).await;
        set.map(drop).context("cannot set a guest's clock")
    }
}
