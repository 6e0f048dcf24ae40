//! The sealed lab network: an Ethernet switch for the VMs, and the gateway behind it.
//!
//! A guest's packet ends at another guest or in this module, never in the host's network stack.
//! The only host sockets that speak IP are the loopback listener of a [`Forward`], and those with
//! which a [`PullThrough`] makes requests of its own.

pub mod address;
mod dhcp;
mod dns;
mod gateway;
mod ntp;
mod packet;
mod port;
mod posts;
mod proxy;
mod registry;
mod service;
mod shaper;
mod switch;
mod tcp;
#[cfg(any(test, feature = "fuzz"))]
#[allow(clippy::unwrap_used, reason = "it is test code")]
#[cfg_attr(
    not(test),
    allow(
        dead_code,
        unused_imports,
        reason = "the fuzzer borrows the tests' helpers"
    )
)]
mod tests;

use std::{
    io,
    net::{Ipv4Addr, SocketAddrV4},
    os::fd::OwnedFd,
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
    time::{Duration, SystemTime},
};

use address::GATEWAY;
use bytes::Bytes;
use gateway::Gateway;
use ipnet::Ipv4Net;
use muster_core::{Impairment, lock};
pub use proxy::{Backend, Forward};
pub use registry::PullThrough;
pub use service::Service;
pub use tcp::LabStream;
use tokio_util::sync::{CancellationToken, DropGuard};
#[cfg(any(test, feature = "fuzz"))]
pub use {registry::fuzz as fuzz_registry, tests::fuzz};

use crate::host::task::Tasks;

pub const REGISTRY_NAME: &str = "registry.lab";
const REGISTRY_PORT: u16 = 80;
/// A node without a network yet is silent, and TCP's own retries would back off.
const CONNECT_LIMIT: Duration = Duration::from_secs(1);

/// One lab's network. It needs a Tokio runtime, and its tasks end with its last clone.
#[derive(Clone)]
pub struct Network {
    gateway: Arc<Gateway>,
    shutdown: Arc<DropGuard>,
    tasks: Tasks,
}

impl Network {
    /// Starts an empty network whose NTP server runs `clock_ahead` of the host.
    pub fn start(clock_ahead: Duration, tasks: Tasks) -> Network {
        let shutdown = CancellationToken::new();
        Network {
            gateway: Arc::new(Gateway::new(clock_ahead, shutdown.clone(), tasks.clone())),
            shutdown: Arc::new(shutdown.drop_guard()),
            tasks,
        }
    }

    /// Plugs in a VM, with a DHCP lease and a DNS name, and returns QEMU's end of the cable.
    ///
    /// The NIC must have [`address::mac`] of `address`. Attaching again unplugs the old cable.
    pub fn attach(&self, hostname: &str, address: Ipv4Addr) -> io::Result<OwnedFd> {
        if !address::is_guest(address) || !(1..=dhcp::MAX_HOSTNAME).contains(&hostname.len()) {
            let problem = format!("a guest cannot be {hostname:?} at {address}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        let (port, cable, qemu_end) = port::open(
            hostname,
            self.gateway.shapers.of(address),
            self.shutdown.token().child_token(),
        )?;
        self.set_name(hostname, address);
        self.gateway.switch.plug(address, port);
        let gateway = self.gateway.clone();
        self.tasks
            .spawn(cable.run(move |frame| gateway.receive(address, frame)));
        Ok(qemu_end)
    }

    /// Impairs the link of the guest at `address`, from now on and whenever it is attached.
    pub fn impair(&self, address: Ipv4Addr, impairment: Impairment) {
        self.gateway.shapers.of(address).add(impairment, address);
    }

    /// Undoes [`Self::impair`].
    pub fn repair(&self, address: Ipv4Addr, impairment: Impairment) {
        self.gateway.shapers.of(address).remove(impairment);
    }

    /// Whether an impairment that is in force has met any traffic that it acts on.
    pub fn has_acted(&self, address: Ipv4Addr, impairment: Impairment) -> bool {
        self.gateway.shapers.find(address).has_acted(impairment)
    }

    /// The address of another guest, if the one that was attached at `address` has claimed that.
    pub fn conflict(&self, address: Ipv4Addr) -> Option<Ipv4Addr> {
        self.gateway.switch.conflict(address)
    }

    /// Opens a connection from the gateway. Dropping the future frees the socket.
    ///
    /// A guest that is attached but silent, as while it boots, keeps this waiting for minutes.
    pub async fn connect(&self, to: SocketAddrV4) -> io::Result<LabStream> {
        self.gateway.tcp.connect(GATEWAY, to).await
    }

    /// As [`Self::connect`], but gives up soon, for a caller that polls a booting guest.
    pub async fn try_connect(&self, to: SocketAddrV4) -> io::Result<LabStream> {
        tokio::time::timeout(CONNECT_LIMIT, self.connect(to)).await?
    }

    /// Routes `pods` to the node `via`, for the gateway and for the guests that send through it.
    pub fn route(&self, pods: Ipv4Net, via: Ipv4Addr) {
        self.gateway.switch.route(pods, via);
    }

    /// Every route that has been set.
    pub fn routes(&self) -> Vec<(Ipv4Net, Ipv4Addr)> {
        self.gateway.switch.routes()
    }

    /// Sets a DNS A record.
    pub fn set_name(&self, name: &str, address: Ipv4Addr) {
        self.gateway.names.set(name, address);
    }

    /// Relays a new loopback port to `to`. Without a backend, its connections are closed.
    pub async fn forward(&self, to: Backend) -> io::Result<Forward> {
        self.forward_for(|_| true, to).await
    }

    /// As [`Self::forward`], for only the clients that `admits` lets in.
    pub async fn forward_for(
        &self,
        admits: fn(&tokio::net::TcpStream) -> bool,
        to: Backend,
    ) -> io::Result<Forward> {
        proxy::forward(self.gateway.tcp.clone(), self.service(), admits, to).await
    }

    /// Relays guests' connections to `front`, and refuses new ones while there is no backend.
    ///
    /// The backend sees a node as [`address::proxied`], and a pod as the gateway.
    pub fn balance(&self, front: SocketAddrV4, to: Backend) -> Service {
        proxy::balance(&self.gateway.tcp, self.service(), front, to)
    }

    /// Serves the images of these OCI layouts, read-only, at `http://registry.lab`.
    ///
    /// With an `upstream`, it is also a mirror for the images that they lack.
    pub fn serve_registry(
        &self,
        layouts: &[PathBuf],
        upstream: Option<PullThrough>,
    ) -> anyhow::Result<Service> {
        let at = SocketAddrV4::new(GATEWAY, REGISTRY_PORT);
        let service = registry::serve(&self.gateway, self.service(), at, layouts, upstream)?;
        self.set_name(REGISTRY_NAME, GATEWAY);
        Ok(service)
    }

    /// Has the registry serve this layout too. The images that it has already keep their names.
    pub fn add_images(&self, layout: PathBuf) -> anyhow::Result<()> {
        self.gateway.images.add(&[layout])
    }

    /// Hands the path, sender and body of each HTTP POST to the gateway's `port` to `sink`.
    pub fn serve_posts(
        &self,
        port: u16,
        sink: impl Fn(&str, Ipv4Addr, Bytes) + Send + Sync + 'static,
    ) -> Service {
        let at = SocketAddrV4::new(GATEWAY, port);
        posts::serve(&self.gateway.tcp, self.service(), at, Arc::new(sink))
    }

    /// Runs `handle` for each connection to `at`, which is one of the gateway's addresses.
    pub fn serve<F: Future<Output: Send> + Send + 'static>(
        &self,
        at: SocketAddrV4,
        handle: impl FnOnce(LabStream) -> F + Clone + Send + 'static,
    ) -> Service {
        self.service()
            .listen(&self.gateway.tcp, at, || true, handle)
    }

    /// The time that the NTP server tells.
    pub fn time(&self) -> SystemTime {
        self.gateway.time()
    }

    /// Silences the NTP server, or lets it answer again.
    pub fn withhold_time(&self, withheld: bool) {
        self.gateway
            .time_withheld
            .store(withheld, Ordering::Relaxed);
    }

    /// How many packets for addresses outside the lab have ended in the switch.
    pub fn sealed_off(&self) -> u64 {
        self.gateway.sealed_off()
    }

    /// Ends its tasks now, though it may have other clones.
    pub fn shut_down(&self) {
        self.shutdown.token().cancel();
    }

    fn service(&self) -> Service {
        Service::new(self.shutdown.token().child_token(), self.tasks.clone())
    }
}
