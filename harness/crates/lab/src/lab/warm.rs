//! Brings a lab to a scenario's starting point: from a snapshot if there is one, and else cold,
//! leaving snapshots behind.

use std::time::Instant;

use anyhow::anyhow;
use muster_core::{Result, Start};
use muster_scenario::Origin;

use super::{
    Lab,
    key::{self, Layer},
    snapshot::State,
};
use crate::{
    cache::snapshot::{Found, look_up},
    tenant::operators_of,
    vm::Memory,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    Snapshots,
    Nothing,
}

impl Lab {
    pub async fn bring_up(&mut self, reuse: Reuse) -> Result<Start> {
        Box::pin(self.start_discovery()).await?;
        let start = self.boot_or_restore(reuse).await?;
        // Only now, so that scenarios with and without them share a snapshot.
        self.install_tenant_addons().await?;
        Ok(start)
    }

    async fn boot_or_restore(&mut self, reuse: Reuse) -> Result<Start> {
        match (self.scenario.from, reuse) {
            (Origin::Nothing, _) => {}
            (Origin::Management, Reuse::Snapshots) => {
                return self.warm(self.below_tenant(), Memory::CopyOnWrite).await;
            }
            (Origin::Tenant, Reuse::Snapshots) => {
                return self.warm(Layer::Tenant, Memory::CopyOnWrite).await;
            }
            (origin, Reuse::Nothing) => {
                self.start_control_planes(Memory::Anonymous).await?;
                self.management().await?;
                self.install_operators().await?;
                if origin == Origin::Tenant {
                    self.start_tenant().await?;
                }
            }
        }
        Ok(Start::Cold)
    }

    /// `memory` is for a lab that is restored.
    async fn warm(&mut self, layer: Layer, memory: Memory) -> Result<Start> {
        let build_lock = match self.look_up(layer).await? {
            Found::Snapshot(snapshot, state) => {
                self.restore(&snapshot, state, memory).await?;
                return Ok(Start::Warm);
            }
            Found::BuildLock(build_lock) => build_lock,
        };
        let phase = match layer {
            Layer::Management => {
                self.start_control_planes(Memory::Shared).await?;
                self.management().await?;
                "taking a snapshot of the management cluster"
            }
            Layer::Operators => {
                Box::pin(self.warm(Layer::Management, Memory::Shared)).await?;
                self.install_operators().await?;
                "taking a snapshot of the lab with its operators"
            }
            Layer::Tenant => {
                Box::pin(self.warm(self.below_tenant(), Memory::Shared)).await?;
                self.start_tenant().await?;
                "taking a snapshot of the lab with its tenant"
            }
        };
        self.context
            .phases
            .run(phase, self.save_snapshot(build_lock))
            .await?;
        Ok(Start::Cold)
    }

    fn below_tenant(&self) -> Layer {
        match operators_of(self.scenario.stack) {
            [] => Layer::Management,
            _ => Layer::Operators,
        }
    }

    pub(super) async fn install_operators(&self) -> Result<()> {
        let management = self.management().await?.api()?;
        for operator in operators_of(self.scenario.stack) {
            let install = operator.install(&self.context, management);
            let phase = format!("installing {}", operator.name());
            self.context.phases.run(&phase, install).await?;
        }
        Ok(())
    }

    async fn look_up(&mut self, layer: Layer) -> Result<Found<State>> {
        let (setup, began) = (&self.context.setup, Instant::now());
        let name = key::snapshot_name(setup, &self.scenario, layer);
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
