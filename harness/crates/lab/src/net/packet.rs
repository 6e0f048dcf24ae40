//! Builds the headers and small packets that the switch and the gateway send.

use std::net::{Ipv4Addr, SocketAddrV4};

use smoltcp::{
    phy::ChecksumCapabilities,
    wire::{
        ArpOperation, ArpPacket, ArpRepr, ETHERNET_HEADER_LEN, EthernetAddress, EthernetFrame,
        EthernetProtocol, EthernetRepr, IPV4_HEADER_LEN, Icmpv4DstUnreachable, Icmpv4Message,
        Icmpv4Packet, IpProtocol, Ipv4Packet, Ipv4Repr, UDP_HEADER_LEN, UdpPacket, UdpRepr,
    },
};

use super::address::{GATEWAY, mac};

const HOP_LIMIT: u8 = 64;
const ICMP_HEADER_LEN: usize = 8;
/// An ICMP error quotes this much past the IP header, which is enough to find the socket.
const QUOTED_PAYLOAD: usize = 8;

/// The Ethernet header of a frame from the gateway.
pub fn header(to: EthernetAddress, ethertype: EthernetProtocol) -> [u8; ETHERNET_HEADER_LEN] {
    let mut bytes = [0; ETHERNET_HEADER_LEN];
    let header = EthernetRepr {
        src_addr: mac(GATEWAY).0,
        dst_addr: to,
        ethertype,
    };
    header.emit(&mut EthernetFrame::new_unchecked(&mut bytes));
    bytes
}

/// An ARP frame in which the gateway speaks as `from`.
pub fn arp(operation: ArpOperation, from: Ipv4Addr, to: Ipv4Addr, at: EthernetAddress) -> Vec<u8> {
    let message = ArpRepr::EthernetIpv4 {
        operation,
        source_hardware_addr: mac(GATEWAY).0,
        source_protocol_addr: from,
        target_hardware_addr: at,
        target_protocol_addr: to,
    };
    let mut payload = vec![0; message.buffer_len()];
    message.emit(&mut ArpPacket::new_unchecked(&mut payload));
    [&header(at, EthernetProtocol::Arp), payload.as_slice()].concat()
}

/// An IP packet around `payload`.
pub fn ipv4(from: Ipv4Addr, to: Ipv4Addr, protocol: IpProtocol, payload: &[u8]) -> Vec<u8> {
    let header = Ipv4Repr {
        src_addr: from,
        dst_addr: to,
        next_header: protocol,
        payload_len: payload.len(),
        hop_limit: HOP_LIMIT,
    };
    let mut bytes = [&[0; IPV4_HEADER_LEN], payload].concat();
    let mut packet = Ipv4Packet::new_unchecked(&mut bytes);
    header.emit(&mut packet, &ChecksumCapabilities::default());
    bytes
}

/// An IP packet that carries one UDP datagram.
pub fn udp(from: SocketAddrV4, to: SocketAddrV4, payload: &[u8]) -> Vec<u8> {
    let mut datagram = vec![0; UDP_HEADER_LEN + payload.len()];
    let ports = UdpRepr {
        src_port: from.port(),
        dst_port: to.port(),
    };
    ports.emit(
        &mut UdpPacket::new_unchecked(&mut datagram),
        &(*from.ip()).into(),
        &(*to.ip()).into(),
        payload.len(),
        |space| space.copy_from_slice(payload),
        &ChecksumCapabilities::default(),
    );
    ipv4(*from.ip(), *to.ip(), IpProtocol::Udp, &datagram)
}

/// The ICMP error for an undeliverable packet, unless RFC 1122 forbids one.
pub fn unreachable(packet: &Ipv4Packet<&[u8]>, reason: Icmpv4DstUnreachable) -> Option<Vec<u8>> {
    let is_icmp_but_no_ping = packet.next_header() == IpProtocol::Icmp
        && packet.payload().first() != Some(&Icmpv4Message::EchoRequest.into());
    if is_icmp_but_no_ping || packet.frag_offset() != 0 || packet.dst_addr().is_multicast() {
        return None;
    }
    let quoted = usize::from(packet.header_len()) + packet.payload().len().min(QUOTED_PAYLOAD);
    let mut message = [&[0; ICMP_HEADER_LEN], packet.as_ref().get(..quoted)?].concat();
    let mut error = Icmpv4Packet::new_unchecked(&mut message);
    error.set_msg_type(Icmpv4Message::DstUnreachable);
    error.set_msg_code(reason.into());
    error.fill_checksum();
    Some(ipv4(GATEWAY, packet.src_addr(), IpProtocol::Icmp, &message))
}

/// The frame with which a firewall rejects `frame`.
pub fn rejection(frame: &[u8]) -> Option<Vec<u8>> {
    let frame = EthernetFrame::new_checked(frame).ok()?;
    let packet = Ipv4Packet::new_checked(frame.payload()).ok()?;
    let error = unreachable(&packet, Icmpv4DstUnreachable::PortUnreachable)?;
    Some(
        [
            &header(frame.src_addr(), EthernetProtocol::Ipv4),
            error.as_slice(),
        ]
        .concat(),
    )
}
