//! Ethernet, ARP and the routing table: which port a frame or a packet leaves by.

use std::{collections::BTreeMap, net::Ipv4Addr, sync::Mutex};

use ipnet::Ipv4Net;
use smoltcp::wire::{
    ArpOperation, ArpPacket, ArpRepr, ETHERNET_HEADER_LEN, EthernetAddress, EthernetFrame,
    EthernetProtocol,
};

use super::{
    address::{self, GATEWAY, MTU, Mac, TENANT, mac},
    lock, packet,
    port::Port,
};

/// The ports, each known by the address that it was attached with.
#[derive(Default)]
pub struct Switch(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    ports: BTreeMap<Ipv4Addr, Port>,
    /// Further addresses that guests have claimed by ARP, such as a VIP, and their ports.
    claims: BTreeMap<Ipv4Addr, Ipv4Addr>,
    routes: BTreeMap<Ipv4Net, Ipv4Addr>,
    /// For a port, the address of another that its guest has claimed.
    conflicts: BTreeMap<Ipv4Addr, Ipv4Addr>,
}

impl Switch {
    /// Adds the port at `address`, or replaces it.
    pub fn plug(&self, address: Ipv4Addr, port: Port) {
        let mut tables = lock(&self.0);
        tables.claims.retain(|_, holder| *holder != address);
        tables.conflicts.remove(&address);
        tables.ports.insert(address, port);
    }

    /// Adds the route to `range`, or replaces it.
    pub fn route(&self, range: Ipv4Net, via: Ipv4Addr) {
        lock(&self.0).routes.insert(range.trunc(), via);
    }

    /// Each routed range, and the node that it goes to.
    pub fn routes(&self) -> Vec<(Ipv4Net, Ipv4Addr)> {
        lock(&self.0).routes.clone().into_iter().collect()
    }

    /// The address of another port, if the guest on `port` has claimed one.
    pub fn conflict(&self, port: Ipv4Addr) -> Option<Ipv4Addr> {
        lock(&self.0).conflicts.get(&port).copied()
    }

    /// The name of the guest on `port`.
    pub fn hostname(&self, port: Ipv4Addr) -> Option<String> {
        Some(lock(&self.0).ports.get(&port)?.hostname.clone())
    }

    /// Switches a frame that came in on `port`, and returns its IP packet if the gateway gets it.
    pub fn receive<'a>(&self, port: Ipv4Addr, bytes: &'a [u8]) -> Option<&'a [u8]> {
        if bytes.len() > ETHERNET_HEADER_LEN + MTU {
            return None;
        }
        let frame = EthernetFrame::new_checked(bytes).ok()?;
        let mut tables = lock(&self.0);
        if frame.ethertype() == EthernetProtocol::Arp {
            tables.hear_arp(port, frame.payload());
        }
        if frame.dst_addr().is_multicast() {
            tables.flood(port, bytes);
        } else {
            let to = Mac(frame.dst_addr()).owner()?;
            if !address::is_gateway(to) {
                tables.ports.get(&to)?.send(&[bytes]);
                return None;
            }
        }
        (frame.ethertype() == EthernetProtocol::Ipv4).then(|| frame.payload())
    }

    /// The live port that leads to `destination`.
    ///
    /// For an unknown address on the segment this also asks by ARP, so that a later call finds
    /// a VIP that was announced before its holder was snapshotted.
    pub fn resolve(&self, destination: Ipv4Addr) -> Option<Ipv4Addr> {
        let tables = lock(&self.0);
        let hop = tables.next_hop(destination)?;
        let holder = [Some(&hop), tables.claims.get(&hop)]
            .into_iter()
            .flatten()
            .find(|port| tables.ports.get(port).is_some_and(Port::is_up));
        if holder.is_none() {
            let everyone = EthernetAddress::BROADCAST;
            let who_has = packet::arp(ArpOperation::Request, GATEWAY, hop, everyone);
            tables.flood(GATEWAY, &who_has);
        }
        holder.copied()
    }

    /// Whether `destination` is a guest's address or in a routed range, live or not.
    pub fn is_inside(&self, destination: Ipv4Addr) -> bool {
        lock(&self.0).next_hop(destination).is_some()
    }

    /// Sends an IP packet from the gateway to the guest on `port`.
    pub fn send(&self, port: Ipv4Addr, packet: &[u8]) {
        let header = packet::header(mac(port).0, EthernetProtocol::Ipv4);
        if let Some(port) = lock(&self.0).ports.get(&port) {
            port.send(&[&header, packet]);
        }
    }
}

impl Tables {
    fn next_hop(&self, destination: Ipv4Addr) -> Option<Ipv4Addr> {
        if address::is_guest(destination) {
            return Some(destination);
        }
        self.routes
            .iter()
            .filter(|(range, _)| range.contains(&destination))
            .max_by_key(|(range, _)| range.prefix_len())
            .map(|(_, via)| *via)
    }

    fn flood(&self, from: Ipv4Addr, frame: &[u8]) {
        for (_, port) in self.ports.iter().filter(|(address, _)| **address != from) {
            port.send(&[frame]);
        }
    }

    fn hear_arp(&mut self, port: Ipv4Addr, payload: &[u8]) {
        let Ok(ArpRepr::EthernetIpv4 {
            operation,
            source_hardware_addr: sender_mac,
            source_protocol_addr: sender,
            target_protocol_addr: target,
            ..
        }) = ArpPacket::new_checked(payload).and_then(|packet| ArpRepr::parse(&packet))
        else {
            return;
        };
        if address::is_guest(sender) && !self.ports.contains_key(&sender) {
            self.claims.insert(sender, port);
        }
        if sender != port && self.ports.get(&sender).is_some_and(Port::is_up) {
            self.conflicts.insert(port, sender);
        }
        if operation == ArpOperation::Request
            && [GATEWAY, TENANT].contains(&target)
            && let Some(port) = self.ports.get(&port)
        {
            let reply = packet::arp(ArpOperation::Reply, target, sender, sender_mac);
            port.send(&[&reply]);
        }
    }
}
