//! A smoltcp interface whose packets leave through the switch.

use std::{sync::Arc, time::Duration};

use smoltcp::{
    iface::{Config, Context, Interface, SocketSet},
    phy::{self, DeviceCapabilities, Medium},
    wire::{HardwareAddress, Ipv4Packet},
};
use tokio::time::Instant;

use crate::net::{address::MTU, switch::Switch};

/// Speaks for whichever address its sockets have.
pub struct Link {
    interface: Interface,
    switch: Arc<Switch>,
    created: Instant,
}

impl Link {
    /// A link with its own random sequence numbers.
    pub fn new(switch: Arc<Switch>) -> Self {
        let mut config = Config::new(HardwareAddress::Ip);
        config.random_seed = fastrand::u64(..);
        let mut device = Device(&switch, None);
        let mut interface = Interface::new(config, &mut device, smoltcp::time::Instant::ZERO);
        interface.set_any_ip(true);
        Self {
            interface,
            switch,
            created: Instant::now(),
        }
    }

    /// What a socket needs in order to connect.
    pub fn context(&mut self) -> &mut Context {
        self.interface.context()
    }

    /// The time since the link was made, on a monotonic clock.
    pub fn age(&self) -> Duration {
        self.created.elapsed()
    }

    /// Hands one IP packet to `sockets`.
    pub fn receive(&mut self, packet: &[u8], sockets: &mut SocketSet<'_>) {
        let mut device = Device(&self.switch, Some(packet));
        self.interface
            .poll_ingress_single(self.now(), &mut device, sockets);
    }

    /// Sends all that `sockets` have to send, and returns the wait until their next timer.
    pub fn transmit(&mut self, sockets: &mut SocketSet<'_>) -> Option<Duration> {
        let now = self.now();
        let mut device = Device(&self.switch, None);
        self.interface.poll(now, &mut device, sockets);
        self.interface.poll_delay(now, sockets).map(Duration::from)
    }

    fn now(&self) -> smoltcp::time::Instant {
        smoltcp::time::Instant::ZERO + self.age().into()
    }
}

/// The way out, and the packet that has come in, if any.
struct Device<'a>(&'a Switch, Option<&'a [u8]>);
struct Incoming<'a>(&'a [u8]);
struct Outgoing<'a>(&'a Switch);

impl phy::Device for Device<'_> {
    type RxToken<'a>
        = Incoming<'a>
    where
        Self: 'a;
    type TxToken<'a>
        = Outgoing<'a>
    where
        Self: 'a;

    fn receive(&mut self, _: smoltcp::time::Instant) -> Option<(Incoming<'_>, Outgoing<'_>)> {
        Some((Incoming(self.1.take()?), Outgoing(self.0)))
    }

    fn transmit(&mut self, _: smoltcp::time::Instant) -> Option<Outgoing<'_>> {
        Some(Outgoing(self.0))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.medium = Medium::Ip;
        capabilities.max_transmission_unit = MTU;
        capabilities
    }
}

impl phy::RxToken for Incoming<'_> {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(self.0)
    }
}

impl phy::TxToken for Outgoing<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, length: usize, fill: F) -> R {
        let mut packet = vec![0; length];
        let result = fill(&mut packet);
        let destination = Ipv4Packet::new_unchecked(&packet).dst_addr();
        if let Some(port) = self.0.resolve(destination) {
            self.0.send(port, &packet);
        }
        result
    }
}
