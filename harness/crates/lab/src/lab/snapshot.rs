//! Takes a snapshot of a running lab, and restores one.

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow};
use futures::future::{join_all, try_join_all};
use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};

use super::Lab;
use crate::{
    cache::snapshot::{BuildLock, Snapshot},
    cluster::kubeconfig::Credentials,
    guest::ManagementSecrets,
    nodes::Handle,
    tenant::{Access, Release, Tenant},
    vm::Memory,
};

/// Multiplied by the time scale, and by at least 2. A healthy restore takes seconds.
const RESTORE_LIMIT: Duration = Duration::from_secs(60);

/// What muster and its gateway know of a lab. With it, a restore need not ask one API server for
/// the way to the other.
#[derive(Serialize, Deserialize)]
pub struct State {
    secrets: Arc<ManagementSecrets>,
    admin: Credentials,
    routes: Vec<(Ipv4Net, Ipv4Addr)>,
    tenant: Option<Access>,
}

impl Lab {
    /// All VMs stop before any is saved, so that the snapshot is of one instant.
    pub(super) async fn save_snapshot(&self, build_lock: BuildLock) -> Result<()> {
        self.until_writable().await;
        let vms = self.nodes.running();
        try_join_all(vms.iter().map(|it| it.vm.pause())).await?;
        let management = self.management().await?;
        let state = State {
            secrets: management.secrets.clone(),
            admin: management.api()?.admin.clone(),
            routes: self.context.network.routes(),
            tenant: self.tenant().ok().map(Tenant::access),
        };
        for Handle { node, vm, .. } in &vms {
            vm.save_snapshot(&build_lock.dir().join(node.to_string()))
                .await?;
        }
        build_lock.fill(state)?;
        self.resume().await
    }

    pub(super) async fn restore(
        &mut self,
        snapshot: &Snapshot,
        state: State,
        memory: Memory,
    ) -> muster_core::Result<()> {
        let context = self.context.clone();
        let limit = RESTORE_LIMIT.mul_f64(context.time_scale.max(2.0));
        let load_snapshot = async {
            tokio::select! {
                loaded = self.load_snapshot(snapshot, state, memory) => loaded,
                breakdown = context.journal.breakdown() => Err(breakdown),
                () = tokio::time::sleep(limit) => Err(anyhow!("its API servers do not answer")),
            }
        };
        let restored = context.phases.run("restoring the lab", load_snapshot).await;
        if restored.is_err() {
            snapshot.discard();
            self.had_stale_snapshot = true;
        }
        restored.map_err(|it| it.context("a snapshot did not work, and will be rebuilt"))
    }

    async fn load_snapshot(
        &mut self,
        snapshot: &Snapshot,
        state: State,
        memory: Memory,
    ) -> Result<()> {
        for (pods, via) in state.routes {
            self.context.network.route(pods, via);
        }
        let management = self.open_management(state.secrets);
        let api = management.connect(&state.admin).await?;
        if let Some(access) = state.tenant {
            let release = self.open_release(api);
            release.tenant = Some(release.open_tenant(access).await?);
        }
        let restore = management
            .control_planes(&self.nodes, &self.control_plane_faults)
            .into_iter()
            .map(|spec| {
                let snapshot_dir = snapshot.dir.join(spec.id.to_string());
                self.nodes.restore(spec, memory, snapshot_dir)
            });
        try_join_all(restore).await?;
        self.resume().await?;
        management.adopt()?;
        self.release.as_ref().map_or(Ok(()), Release::adopt)
    }

    /// Returns once the guests' clocks, which stood still, are right, and the API servers work.
    async fn resume(&self) -> Result<()> {
        let vms = self.nodes.running();
        let (guest, network) = (&self.context.setup.guest, &self.context.network);

        network.withhold_time(guest.restarts_on_clock_jump());
        try_join_all(vms.iter().map(|it| it.vm.resume())).await?;
        let clocks = vms.iter().map(|it| it.os.set_clock());
        let (clocks, ()) = tokio::join!(try_join_all(clocks), self.until_writable());
        network.withhold_time(false);
        clocks.map(drop).context("cannot set a guest's clock")
    }

    async fn until_writable(&self) {
        join_all(self.clusters().map(|(_, api)| api.until_writable())).await;
    }
}
