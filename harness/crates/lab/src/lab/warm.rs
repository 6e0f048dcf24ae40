//! Brings a lab to a scenario's starting point: from a snapshot if there is one, and else cold,
//! leaving snapshots behind.

use std::time::Instant;

use anyhow::anyhow;
use muster_core::{Result, Start};
use muster_scenario::Origin;

use super::{Lab, key, snapshot::State};
use crate::{
    cache::snapshot::{Found, look_up},
    vm::Memory,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    Snapshots,
    Nothing,
}

impl Lab {
    pub async fn bring_up(&mut self, reuse: Reuse) -> Result<Start> {
        let start = self.boot_or_restore(reuse).await?;
        // Only now, so that scenarios with and without them share a snapshot.
        self.install_tenant_addons().await?;
        Ok(start)
    }

    async fn boot_or_restore(&mut self, reuse: Reuse) -> Result<Start> {
        match (self.scenario.from, reuse) {
            (Origin::Nothing, _) => {}
            (Origin::Management, Reuse::Snapshots) => {
                return self.warm_management(Memory::CopyOnWrite).await;
            }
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
            Found::Snapshot(snapshot, state) => {
                self.restore(&snapshot, state, memory).await?;
                Ok(Start::Warm)
            }
            Found::BuildLock(build_lock) => {
                self.start_control_planes(Memory::Shared).await?;
                self.management().await?;
                self.context
                    .phases
                    .run(
                        "taking a snapshot of the management cluster",
                        self.save_snapshot(build_lock),
                    )
                    .await?;
                Ok(Start::Cold)
            }
        }
    }

    async fn warm_tenant(&mut self) -> Result<Start> {
        match self.look_up(Origin::Tenant).await? {
            Found::Snapshot(snapshot, state) => {
                self.restore(&snapshot, state, Memory::CopyOnWrite).await?;
                Ok(Start::Warm)
            }
            Found::BuildLock(build_lock) => {
                self.warm_management(Memory::Shared).await?;
                self.start_tenant().await?;
                self.context
                    .phases
                    .run(
                        "taking a snapshot of the lab with its tenant",
                        self.save_snapshot(build_lock),
                    )
                    .await?;
                Ok(Start::Cold)
            }
        }
    }

    async fn look_up(&mut self, level: Origin) -> Result<Found<State>> {
        let (setup, began) = (&self.context.setup, Instant::now());
        let name = key::snapshot_name(setup, &self.scenario, level);
        let on_wait = || {
            setup
                .progress
                .doing("waiting for another run to build this lab")
        };
        let found = look_up(
            setup.cache.root(),
            &name,
            setup.guest.snapshot_life(),
            on_wait,
        )
        .await?;
        tracing::info!(
            snapshot = name,
            exists = matches!(found, Found::Snapshot(..))
        );
        self.queued += began.elapsed();
        // Its certificates would not be valid yet for the runs that came after.
        if matches!(found, Found::BuildLock(_)) && !setup.clock_ahead.is_zero() {
            return Err(
                anyhow!("no snapshot is made with the clock ahead; run once without that").into(),
            );
        }
        Ok(found)
    }
}
