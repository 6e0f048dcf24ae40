//! Decides the fate of each IP packet sent to the gateway: answered, routed or sealed off.

use std::{
    net::{Ipv4Addr, SocketAddrV4},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::{Duration, SystemTime},
};

use muster_core::Impairment;
use smoltcp::{
    phy::ChecksumCapabilities,
    wire::{Icmpv4DstUnreachable, IpProtocol, Ipv4Packet, Ipv4Repr, UdpPacket, UdpRepr},
};
use tokio_util::sync::CancellationToken;

use super::{
    address::{self, GATEWAY, SUBNET, VACANT},
    dhcp, dns, ntp, packet,
    registry::Store,
    shaper::Shapers,
    switch::Switch,
    tcp::Tcp,
};
use crate::host::task::Tasks;

/// Everything that a guest's frame can reach.
pub struct Gateway {
    /// The ports and routes.
    pub switch: Arc<Switch>,
    /// The gateway's connections and listeners.
    pub tcp: Arc<Tcp>,
    /// The DNS records.
    pub names: dns::Names,
    /// What the registry has of its own.
    pub images: Arc<Store>,
    /// What is wrong with each node's link and services.
    pub shapers: Arc<Shapers>,
    /// While set, time requests go unanswered.
    pub time_withheld: AtomicBool,
    clock_ahead: Duration,
    sealed_off: AtomicU64,
}

impl Gateway {
    /// A gateway with no guests, whose connections end at `shutdown`.
    pub fn new(clock_ahead: Duration, shutdown: CancellationToken, tasks: Tasks) -> Self {
        let switch = Arc::new(Switch::default());
        Self {
            tcp: Arc::new(Tcp::new(switch.clone(), shutdown, tasks)),
            switch,
            names: dns::Names::default(),
            shapers: Arc::default(),
            images: Arc::default(),
            time_withheld: AtomicBool::new(false),
            clock_ahead,
            sealed_off: AtomicU64::new(0),
        }
    }

    /// The lab's time of day.
    pub fn time(&self) -> SystemTime {
        SystemTime::now() + self.clock_ahead
    }

    /// How many packets were for addresses outside the lab.
    pub fn sealed_off(&self) -> u64 {
        self.sealed_off.load(Ordering::Relaxed)
    }

    /// Handles a frame from the guest on `port`.
    pub fn receive(&self, port: Ipv4Addr, frame: &[u8]) {
        if let Some(bytes) = self.switch.receive(port, frame)
            && let Ok(packet) = Ipv4Packet::new_checked(bytes)
            && let Some(reply) = self.dispatch(port, &packet)
        {
            self.switch.send(port, &reply);
        }
    }

    /// Returns the reply, if there is an immediate one.
    fn dispatch(&self, port: Ipv4Addr, packet: &Ipv4Packet<&[u8]>) -> Option<Vec<u8>> {
        let to = packet.dst_addr();
        let is_for_many = to.is_broadcast() || to.is_multicast() || to == SUBNET.broadcast();
        if !is_for_many && !address::is_gateway(to) {
            return self.route(packet);
        }
        let header = Ipv4Repr::parse(packet, &ChecksumCapabilities::default()).ok()?;
        if header.next_header == IpProtocol::Udp {
            return self.answer_udp(port, packet);
        }
        if !is_for_many {
            self.tcp.receive(packet);
        }
        None
    }

    fn route(&self, packet: &Ipv4Packet<&[u8]>) -> Option<Vec<u8>> {
        let to = packet.dst_addr();
        if let Some(port) = self.switch.resolve(to) {
            self.switch.send(port, packet.as_ref());
            return None;
        }
        if self.switch.is_inside(to) {
            return packet::unreachable(packet, Icmpv4DstUnreachable::HostUnreachable);
        }
        self.sealed_off.fetch_add(1, Ordering::Relaxed);
        // Linux fails a UDP socket at once on "prohibited", but not on plain "unreachable".
        packet::unreachable(packet, Icmpv4DstUnreachable::NetProhibited)
    }

    fn lease_for(&self, port: Ipv4Addr) -> Ipv4Addr {
        let taken = self.shapers.find(port).effect(|it| match it {
            Impairment::AddressOf(other) => Some(address::address_of(other)),
            _ => None,
        });
        taken.unwrap_or(port)
    }

    fn address_for(&self, asker: Ipv4Addr, name: &str) -> Option<Ipv4Addr> {
        let lie = self.shapers.find(asker).effect(|it| match it {
            Impairment::DnsMissing => Some(None),
            Impairment::DnsWrong => Some(Some(VACANT)),
            _ => None,
        });
        lie.unwrap_or_else(|| self.names.get(name))
    }

    fn time_for(&self, asker: Ipv4Addr) -> Option<SystemTime> {
        let skew = self.shapers.find(asker).effect(|it| match it {
            Impairment::ClockSkew(skew) => Some(skew),
            _ => None,
        });
        match skew.unwrap_or_default() {
            behind if behind.is_negative() => self.time().checked_sub(behind.unsigned_abs()),
            ahead => self.time().checked_add(ahead.unsigned_abs()),
        }
    }

    fn answer_udp(&self, port: Ipv4Addr, packet: &Ipv4Packet<&[u8]>) -> Option<Vec<u8>> {
        let (from, to) = (packet.src_addr(), packet.dst_addr());
        let datagram = UdpPacket::new_checked(packet.payload()).ok()?;
        let checksums = ChecksumCapabilities::default();
        let ports = UdpRepr::parse(&datagram, &from.into(), &to.into(), &checksums).ok()?;
        let request = datagram.payload();
        let reply = match (to, ports.dst_port) {
            (_, dhcp::PORT) => {
                return dhcp::answer(request, self.lease_for(port), &self.switch.hostname(port)?);
            }
            (GATEWAY, dns::PORT) => dns::answer(request, |name| self.address_for(port, name))?,
            (GATEWAY, ntp::PORT) if self.time_withheld.load(Ordering::Relaxed) => return None,
            (GATEWAY, ntp::PORT) => ntp::answer(request, self.time_for(port)?)?,
            _ if address::is_gateway(to) => {
                return packet::unreachable(packet, Icmpv4DstUnreachable::PortUnreachable);
            }
            _ => return None,
        };
        let server = SocketAddrV4::new(to, ports.dst_port);
        let client = SocketAddrV4::new(from, ports.src_port);
        Some(packet::udp(server, client, &reply))
    }
}
