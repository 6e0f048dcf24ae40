//! The gateway's TCP: finds the connection that a segment belongs to, or opens one.
//!
//! Each connection has a smoltcp interface of its own. A shared one would visit every socket for
//! every segment, and has no listen backlog.

mod connection;
mod link;
mod stream;

use std::{
    collections::HashMap,
    io, iter,
    net::{Ipv4Addr, SocketAddrV4},
    ops::RangeInclusive,
    sync::{Arc, Mutex},
};

use smoltcp::{
    iface::SocketSet,
    wire::{IpProtocol, Ipv4Packet, TcpPacket},
};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{lock, switch::Switch};
use crate::host::task::Tasks;
use connection::Connection;
use link::Link;
pub use stream::LabStream;

/// Bounds the socket buffers at 96 MiB. A balanced connection counts twice.
const MAX_CONNECTIONS: usize = 512;
const EPHEMERAL_PORTS: RangeInclusive<u16> = 32768..=u16::MAX;

/// The two ends of a connection.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flow {
    /// The gateway's end.
    pub local: SocketAddrV4,
    /// The guest's end.
    pub remote: SocketAddrV4,
}

/// The gateway's connections and listeners.
pub struct Tcp {
    switch: Arc<Switch>,
    connections: Mutex<HashMap<Flow, Arc<Connection>>>,
    listeners: Mutex<HashMap<SocketAddrV4, Listener>>,
    shutdown: CancellationToken,
    tasks: Tasks,
}

struct Listener {
    is_open: Box<dyn Fn() -> bool + Send>,
    /// Unbounded in type only: each entry is one of the limited connections.
    backlog: mpsc::UnboundedSender<LabStream>,
}

impl Tcp {
    /// A stack that sends through `switch`, and resets its connections at `shutdown`.
    pub fn new(switch: Arc<Switch>, shutdown: CancellationToken, tasks: Tasks) -> Self {
        Self {
            switch,
            connections: Mutex::default(),
            listeners: Mutex::default(),
            shutdown,
            tasks,
        }
    }

    /// Takes over `at`. Each SYN that arrives while `is_open` yields a stream in mid-handshake.
    pub fn listen(
        &self,
        at: SocketAddrV4,
        is_open: impl Fn() -> bool + Send + 'static,
    ) -> mpsc::UnboundedReceiver<LabStream> {
        let (backlog, arrivals) = mpsc::unbounded_channel();
        let is_open = Box::new(is_open);
        lock(&self.listeners).insert(at, Listener { is_open, backlog });
        arrivals
    }

    /// Connects from `from`, which is one of the gateway's addresses.
    pub async fn connect(
        self: &Arc<Self>,
        from: Ipv4Addr,
        to: SocketAddrV4,
    ) -> io::Result<LabStream> {
        if self.switch.resolve(*to.ip()).is_none() {
            return Err(io::ErrorKind::HostUnreachable.into());
        }
        // Random, because a restored guest still holds the connections of an earlier gateway.
        let flows = iter::repeat_with(|| Flow {
            local: SocketAddrV4::new(from, fastrand::u16(EPHEMERAL_PORTS)),
            remote: to,
        });
        let stream = self.open(flows, Connection::dial)?;
        stream.established().await?;
        Ok(stream)
    }

    /// Handles a packet for one of the gateway's addresses.
    pub fn receive(self: &Arc<Self>, packet: &Ipv4Packet<&[u8]>) {
        if self.deliver(packet).is_none() {
            // With no socket, smoltcp resets the sender of a segment and answers a ping.
            let mut no_sockets = SocketSet::new(Vec::new());
            Link::new(self.switch.clone()).receive(packet.as_ref(), &mut no_sockets);
        }
    }

    fn deliver(self: &Arc<Self>, packet: &Ipv4Packet<&[u8]>) -> Option<()> {
        if packet.next_header() != IpProtocol::Tcp {
            return None;
        }
        let segment = TcpPacket::new_checked(packet.payload()).ok()?;
        let flow = Flow {
            local: SocketAddrV4::new(packet.dst_addr(), segment.dst_port()),
            remote: SocketAddrV4::new(packet.src_addr(), segment.src_port()),
        };
        let known = lock(&self.connections).get(&flow).cloned();
        match known {
            Some(connection) => connection.receive(packet.as_ref()),
            None if segment.syn() && !segment.ack() => self.accept(flow, packet.as_ref())?,
            None => return None,
        }
        Some(())
    }

    fn accept(self: &Arc<Self>, flow: Flow, syn: &[u8]) -> Option<()> {
        let backlog = lock(&self.listeners)
            .get(&flow.local)
            .filter(|listener| (listener.is_open)())
            .map(|listener| listener.backlog.clone())?;
        let answer = |link, flow| Connection::answer(link, flow, syn);
        backlog.send(self.open([flow], answer).ok()?).ok()
    }

    /// Starts a connection on the first of `flows` that is free.
    fn open(
        self: &Arc<Self>,
        flows: impl IntoIterator<Item = Flow>,
        start: impl FnOnce(Link, Flow) -> io::Result<Connection>,
    ) -> io::Result<LabStream> {
        let mut connections = lock(&self.connections);
        let flow = flows
            .into_iter()
            .find(|flow| !connections.contains_key(flow))
            .filter(|_| connections.len() < MAX_CONNECTIONS)
            .ok_or_else(|| io::Error::other("the gateway has too many connections"))?;
        let connection = Arc::new(start(Link::new(self.switch.clone()), flow)?);
        connections.insert(flow, connection.clone());
        drop(connections);

        let stream = LabStream::new(connection.clone(), flow.remote);
        let tcp = self.clone();
        self.tasks.spawn(async move {
            tcp.shutdown.run_until_cancelled(connection.run()).await;
            connection.end();
            lock(&tcp.connections).remove(&flow);
        });
        Ok(stream)
    }
}
