//! Talos's discovery service. It has a machine of its own, as nodes use it before they have a cluster.

use std::{fs, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use muster_collect::{Journal, watch::RETRY};
use muster_core::{MachineSize, units::Size};
use tokio::time::{sleep, timeout};

use crate::{
    context::LabContext,
    guest::debian::Debian,
    host::priority::Niceness,
    net::address::{DISCOVERY, mac},
    vm::{Launch, Listener, Memory, Vm},
};

const NAME: &str = "discovery";
/// Its licence does not let muster ship it, so it is pulled like any other image.
const IMAGE: &str = "ghcr.io/siderolabs/discovery-service:v1.0.17";

pub const SIZE: MachineSize = MachineSize {
    cpus: 1,
    memory: Size::mib(512),
    disk: Size::gib(2),
};

/// Multiplied by the time scale.
const START_LIMIT: Duration = Duration::from_secs(180);

/// Returns once the service listens. It keeps nothing, so no snapshot holds it.
pub async fn start(context: &LabContext) -> Result<Vm> {
    let (setup, address) = (&context.setup, *DISCOVERY.ip());
    let (dir, evidence) = (context.scratch.join(NAME), context.evidence.dir.join(NAME));
    fs::create_dir_all(&dir)?;
    fs::create_dir_all(&evidence)?;
    let command = format!(
        "/discovery-service --addr=:{} --landing-addr= --metrics-addr= --snapshots-enabled=false",
        DISCOVERY.port()
    );
    let system = Debian::fetch(&setup.cache, &setup.progress).await?;
    let launch = Launch {
        runs_operators: false,
        accel: setup.accel,
        size: SIZE,
        niceness: Niceness::default(),
        boot: system.prepare_service(NAME, IMAGE, &command, setup.accel, &dir)?,
        mac: mac(address).to_string(),
        nic: context.network.attach(NAME, address)?,
        memory: Memory::Anonymous,
        snapshot_dir: None,
        dir,
        evidence,
        redactor: context.evidence.redactor.clone(),
        captures: setup.captures,
        tasks: context.tasks.clone(),
        listener: Arc::new(Observer(context.journal.clone())),
    };
    let vm = launch.start().await?;
    vm.resume().await?;
    let listens = async {
        while context.network.try_connect(DISCOVERY).await.is_err() {
            sleep(RETRY).await;
        }
    };
    (timeout(START_LIMIT.mul_f64(context.time_scale), listens).await)
        .with_context(|| format!("it does not listen; see {NAME}/console.log in the evidence"))?;
    Ok(vm)
}

struct Observer(Journal);

impl Listener for Observer {
    fn line(&self, _log: &'static str, _text: &str) {}

    fn broke(&self, error: anyhow::Error) {
        self.0.break_down(error.context("the discovery service"));
    }
}
