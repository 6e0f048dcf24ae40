//! Observes one node from outside: its logs and its kubelet's health endpoint.

use std::{io, net::SocketAddrV4, sync::Arc, time::Duration};

use anyhow::Result;
use futures::FutureExt;
use muster_collect::{Journal, logs};
use muster_core::{CONSOLE, Event, NodeId, Stage, Timeline};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::{sleep, timeout},
};

use crate::{
    context::LabContext,
    guest::GuestOs,
    net::{Network, address::address_of},
    vm::{Listener, Vm},
};

const HEALTH_PORT: u16 = 10248;
const POLL: Duration = Duration::from_millis(200);
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

pub struct NodeObserver {
    pub node: NodeId,
    pub journal: Journal,
    guest: Arc<dyn GuestOs>,
}

impl Listener for NodeObserver {
    fn line(&self, log: &'static str, text: &str) {
        let mut own = None;
        if log == CONSOLE {
            match self.guest.console_event(self.node, text) {
                Ok(event) => own = event,
                Err(error) => self.broke(error),
            }
        }
        // A line that marks a stage can also explain why the next one is late.
        let is_told = own
            .as_ref()
            .is_some_and(|it| !matches!(it, Event::Reached { .. }));
        let common = logs::event(self.node, log, text).filter(|_| !is_told);
        for event in own.into_iter().chain(common) {
            self.journal.record(event);
        }
    }

    fn broke(&self, error: anyhow::Error) {
        self.journal.break_down(error.context(self.node));
    }
}

impl NodeObserver {
    pub fn new(context: &LabContext, node: NodeId) -> NodeObserver {
        NodeObserver {
            node,
            journal: context.journal.clone(),
            guest: context.setup.guest.clone(),
        }
    }

    /// Records what no stream reports, for the boot that has just begun and for each reboot.
    /// `attend` is what each boot needs besides.
    pub async fn follow<F: Future<Output = Result<()>>>(
        &self,
        network: &Network,
        vm: &Vm,
        attend: impl Fn() -> F,
    ) -> Result<()> {
        loop {
            let boots = self.journal.read(|seen| seen.boot_count(self.node));
            let rebooted = |seen: &Timeline| (seen.boot_count(self.node) > boots).then_some(());
            let boot = async { tokio::try_join!(attend(), self.follow_boot(network, vm).map(Ok)) };
            tokio::select! {
                () = self.journal.until(rebooted) => {}
                Err(error) = boot => return Err(error),
            }
        }
    }

    async fn follow_boot(&self, network: &Network, vm: &Vm) {
        let (node, cpu_before) = (self.node, vm.cpu());
        let kubelet = async {
            self.until(Stage::Booted).await;
            while !self.kubelet_is_healthy(network).await.unwrap_or(false) {
                sleep(POLL).await;
            }
            self.journal
                .record(Event::reached(node, Stage::KubeletStarted));
        };
        let cost = async {
            self.until(Stage::Registered).await;
            self.journal.record(Event::RegistrationCost {
                node,
                cpu: vm.cpu().saturating_sub(cpu_before),
            });
        };
        tokio::join!(kubelet, cost);
    }

    async fn until(&self, stage: Stage) {
        self.journal
            .until(|timeline| timeline.is_past(self.node, stage).then_some(()))
            .await;
    }

    async fn kubelet_is_healthy(&self, network: &Network) -> io::Result<bool> {
        let endpoint = SocketAddrV4::new(address_of(self.node), HEALTH_PORT);
        let mut stream = network.try_connect(endpoint).await?;
        stream.write_all(b"GET /healthz HTTP/1.0\r\n\r\n").await?;
        let mut status = [0; "HTTP/1.0 200".len()];
        timeout(ANSWER_LIMIT, stream.read_exact(&mut status)).await??;
        Ok(status.ends_with(b" 200"))
    }
}
