//! One TCP connection, and the task that sends its segments and runs its timers.

use std::{
    io,
    ops::ControlFlow,
    sync::Mutex,
    task::{Context, Poll},
    time::Duration,
};

use smoltcp::{
    iface::{SocketHandle, SocketSet},
    socket::tcp::{CongestionControl, Socket, SocketBuffer, State},
};
use tokio::sync::Notify;

use super::{Flow, link::Link};
use crate::net::lock;

/// The largest window that needs no scaling. Guests send the gateway little.
const RECEIVE_BUFFER: usize = u16::MAX as usize;
/// What an image pull keeps in flight.
const SEND_BUFFER: usize = 128 << 10;
/// Finds a peer that has rebooted, and keeps an idle one from counting as dead.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// Far longer than an emulated guest stalls.
const DEAD_AFTER: Duration = Duration::from_secs(180);

/// A socket shared by its stream, its task and the port that its segments arrive on.
pub struct Connection {
    endpoint: Mutex<Endpoint>,
    changed: Notify,
}

struct Endpoint {
    link: Link,
    sockets: SocketSet<'static>,
    handle: SocketHandle,
    /// The link's age when the stream was dropped.
    abandoned: Option<Duration>,
}

impl Connection {
    /// A connection that will send a SYN.
    pub fn dial(mut link: Link, flow: Flow) -> io::Result<Self> {
        let mut socket = new_socket();
        socket
            .connect(link.context(), flow.remote, flow.local)
            .map_err(io::Error::other)?;
        Ok(Self::new(link, socket))
    }

    /// A connection that will answer `syn`.
    pub fn answer(link: Link, flow: Flow, syn: &[u8]) -> io::Result<Self> {
        let mut socket = new_socket();
        socket.listen(flow.local).map_err(io::Error::other)?;
        let connection = Self::new(link, socket);
        connection.receive(syn);
        Ok(connection)
    }

    fn new(link: Link, socket: Socket<'static>) -> Self {
        let mut sockets = SocketSet::new(Vec::with_capacity(1));
        let endpoint = Endpoint {
            handle: sockets.add(socket),
            link,
            sockets,
            abandoned: None,
        };
        Self {
            endpoint: Mutex::new(endpoint),
            changed: Notify::new(),
        }
    }

    /// Takes in a segment. The task sends the ACK, so that a batch of segments shares one.
    pub fn receive(&self, packet: &[u8]) {
        let endpoint = &mut *lock(&self.endpoint);
        endpoint.link.receive(packet, &mut endpoint.sockets);
        // A bad SYN, or a reset in mid-handshake, leaves the socket waiting for another client.
        if endpoint.socket().is_listening() {
            endpoint.socket().abort();
        }
        self.changed.notify_one();
    }

    /// Tries an operation on the socket and, if it completes, has the task send what follows.
    pub fn poll<T>(&self, operation: impl FnOnce(&mut Socket<'static>) -> Poll<T>) -> Poll<T> {
        let outcome = operation(lock(&self.endpoint).socket());
        if outcome.is_ready() {
            self.changed.notify_one();
        }
        outcome
    }

    /// Ready once the handshake has ended, one way or the other.
    pub fn poll_established(&self, context: &Context<'_>) -> Poll<io::Result<()>> {
        let mut endpoint = lock(&self.endpoint);
        endpoint.socket().register_send_waker(context.waker());
        let is_overdue = endpoint.link.age() >= DEAD_AFTER;
        Poll::Ready(match endpoint.socket().state() {
            State::SynSent | State::SynReceived => return Poll::Pending,
            State::Closed if is_overdue => Err(io::ErrorKind::TimedOut.into()),
            State::Closed => Err(io::ErrorKind::ConnectionRefused.into()),
            _ => Ok(()),
        })
    }

    /// Closes a connection that nobody will read again. What was written is still delivered.
    pub fn abandon(&self) {
        let mut endpoint = lock(&self.endpoint);
        endpoint.abandoned = Some(endpoint.link.age());
        match endpoint.socket().state() {
            State::SynReceived => endpoint.socket().abort(),
            _ => endpoint.socket().close(),
        }
        self.changed.notify_one();
    }

    /// Runs until the connection has nothing more to say.
    pub async fn run(&self) {
        loop {
            let ControlFlow::Continue(wait) = lock(&self.endpoint).advance() else {
                return;
            };
            let _ = tokio::time::timeout(wait, self.changed.notified()).await;
        }
    }

    /// Wakes the stream for good. It can still read what had arrived.
    pub fn end(&self) {
        lock(&self.endpoint).socket().abort();
    }
}

impl Endpoint {
    fn socket(&mut self) -> &mut Socket<'static> {
        self.sockets.get_mut(self.handle)
    }

    /// Sends what is due, and says how long to wait if the connection goes on.
    fn advance(&mut self) -> ControlFlow<(), Duration> {
        if let Some(since) = self.abandoned
            && (self.socket().can_recv() || self.link.age() > since + DEAD_AFTER)
        {
            self.socket().abort();
        }
        let wait = self.link.transmit(&mut self.sockets);
        // TIME-WAIT is skipped: it would hold the buffers, then discard what is still unread.
        if self.socket().is_open() {
            ControlFlow::Continue(wait.unwrap_or(KEEP_ALIVE))
        } else {
            ControlFlow::Break(())
        }
    }
}

fn new_socket() -> Socket<'static> {
    let buffer = |size| SocketBuffer::new(vec![0; size]);
    let mut socket = Socket::new(buffer(RECEIVE_BUFFER), buffer(SEND_BUFFER));
    socket.set_nagle_enabled(false);
    socket.set_ack_delay(None);
    // A port queues many whole windows, and a guest's stall must not be taken for congestion.
    socket.set_congestion_control(CongestionControl::None);
    socket.set_keep_alive(Some(KEEP_ALIVE.into()));
    socket.set_timeout(Some(DEAD_AFTER.into()));
    socket
}
