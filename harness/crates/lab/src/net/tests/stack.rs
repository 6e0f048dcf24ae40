//! A guest with a TCP stack of its own, which finds the gateway by ARP.

use std::{
    net::{Ipv4Addr, SocketAddrV4},
    time::Duration,
};

use futures::StreamExt;
use smoltcp::{
    iface::{Config, Interface, SocketHandle, SocketSet},
    phy::{self, DeviceCapabilities},
    socket::tcp::{RecvError, Socket, SocketBuffer, State},
    time::Instant,
    wire::{ETHERNET_HEADER_LEN, IpCidr},
};

use super::{nic::Nic, pod_on, soon};
use crate::net::{
    Network,
    address::{GATEWAY, MTU, SUBNET, mac},
};

pub struct Guest {
    nic: Nic,
    interface: Interface,
    frames: Frames,
    sockets: SocketSet<'static>,
    next_port: u16,
}

impl Guest {
    pub fn attach(network: &Network, address: Ipv4Addr) -> Self {
        let mut frames = Frames::default();
        let mut interface = Interface::new(
            Config::new(mac(address).0.into()),
            &mut frames,
            Instant::now(),
        );
        let own = IpCidr::new(address.into(), SUBNET.prefix_len());
        let pod = IpCidr::new(pod_on(address).into(), 32);
        interface.update_ip_addrs(|addresses| addresses.extend([own, pod]));
        interface
            .routes_mut()
            .add_default_ipv4_route(GATEWAY)
            .unwrap();
        Self {
            nic: Nic::attach(network, address),
            interface,
            frames,
            sockets: SocketSet::new(Vec::new()),
            next_port: 1024,
        }
    }

    /// Sends `request` from `from`, half-closes, and returns the answer, or `None` on a reset.
    pub async fn call(
        &mut self,
        from: Ipv4Addr,
        to: SocketAddrV4,
        request: &[u8],
    ) -> Option<Vec<u8>> {
        let mut socket = socket();
        self.next_port += 1;
        socket
            .connect(self.interface.context(), to, (from, self.next_port))
            .unwrap();
        let handle = self.sockets.add(socket);
        self.write_all(handle, request).await;
        self.read_all(handle).await
    }

    /// Reads one connection to its end, sends it all back, and returns who called.
    pub async fn echo(&mut self, port: u16) -> Ipv4Addr {
        let mut socket = socket();
        socket.listen(port).unwrap();
        let handle = self.sockets.add(socket);
        let peer = self
            .until(handle, |socket| {
                socket.remote_endpoint().filter(|_| socket.may_send())
            })
            .await;
        let request = self.read_all(handle).await.unwrap();
        self.write_all(handle, &request).await;
        self.until(handle, |socket| (!socket.is_open()).then_some(()))
            .await;
        peer.addr.to_string().parse().unwrap()
    }

    /// Answers ARP and resets connections, for ever.
    pub async fn idle(&mut self) {
        let handle = self.sockets.add(socket());
        self.until(handle, |_| None).await
    }

    async fn write_all(&mut self, handle: SocketHandle, mut rest: &[u8]) {
        self.until(handle, |socket| {
            rest = &rest[socket.send_slice(rest).unwrap_or(0)..];
            let is_done = socket.may_send() && rest.is_empty();
            (is_done || socket.state() == State::Closed).then(|| socket.close())
        })
        .await;
    }

    async fn read_all(&mut self, handle: SocketHandle) -> Option<Vec<u8>> {
        let mut all = Vec::new();
        let end = self.until(handle, |socket| {
            loop {
                match socket.recv(|bytes| {
                    all.extend_from_slice(bytes);
                    (bytes.len(), bytes.len())
                }) {
                    Ok(0) => return None,
                    Ok(_) => {}
                    Err(end) => return Some(end),
                }
            }
        });
        (end.await == RecvError::Finished).then_some(all)
    }

    async fn until<T>(
        &mut self,
        handle: SocketHandle,
        mut step: impl FnMut(&mut Socket<'_>) -> Option<T>,
    ) -> T {
        soon(async {
            loop {
                let outcome = step(self.sockets.get_mut(handle));
                self.interface
                    .poll(Instant::now(), &mut self.frames, &mut self.sockets);
                for frame in self.frames.outgoing.drain(..) {
                    self.nic.send(&frame).await;
                }
                if let Some(outcome) = outcome {
                    return outcome;
                }
                let next = tokio::time::timeout(Duration::from_millis(5), self.nic.wire.next());
                self.frames.incoming = next.await.ok().map(|frame| frame.unwrap().unwrap().into());
            }
        })
        .await
    }
}

fn socket() -> Socket<'static> {
    let buffer = || SocketBuffer::new(vec![0; u16::MAX.into()]);
    let mut socket = Socket::new(buffer(), buffer());
    socket.set_ack_delay(None);
    socket
}

#[derive(Default)]
struct Frames {
    incoming: Option<Vec<u8>>,
    outgoing: Vec<Vec<u8>>,
}
struct Incoming(Vec<u8>);
struct Outgoing<'a>(&'a mut Vec<Vec<u8>>);

impl phy::Device for Frames {
    type RxToken<'a> = Incoming;
    type TxToken<'a> = Outgoing<'a>;

    fn receive(&mut self, _: Instant) -> Option<(Incoming, Outgoing<'_>)> {
        Some((
            Incoming(self.incoming.take()?),
            Outgoing(&mut self.outgoing),
        ))
    }

    fn transmit(&mut self, _: Instant) -> Option<Outgoing<'_>> {
        Some(Outgoing(&mut self.outgoing))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.max_transmission_unit = ETHERNET_HEADER_LEN + MTU;
        capabilities
    }
}

impl phy::RxToken for Incoming {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(&self.0)
    }
}

impl phy::TxToken for Outgoing<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, length: usize, fill: F) -> R {
        fill(self.0.push_mut(vec![0; length]))
    }
}
