//! A DHCP server with no state: the port that a request came in on decides the lease.

use std::net::{Ipv4Addr, SocketAddrV4};

use smoltcp::wire::{DHCP_CLIENT_PORT, DhcpMessageType, DhcpOption, DhcpPacket, DhcpRepr};

use super::{
    address::{GATEWAY, MTU, SUBNET},
    packet,
};

/// The server's UDP port.
pub const PORT: u16 = smoltcp::wire::DHCP_SERVER_PORT;
/// The longest name that Linux takes.
pub const MAX_HOSTNAME: usize = 64;

/// Long enough that no guest renews, however old its snapshot.
const LEASE_SECONDS: u32 = 365 * 24 * 60 * 60;
/// Some clients discard anything shorter than a BOOTP message.
const MIN_MESSAGE: usize = 300;

const OPTION_DNS_SERVER: u8 = 6;
const OPTION_HOSTNAME: u8 = 12;
const OPTION_MTU: u8 = 26;
const OPTION_NTP_SERVER: u8 = 42;

/// The IP packet that answers `request` from the guest that is to have `address` and `hostname`.
pub fn answer(request: &[u8], address: Ipv4Addr, hostname: &str) -> Option<Vec<u8>> {
    let request = DhcpPacket::new_checked(request).ok()?;
    let request = DhcpRepr::parse(&request).ok()?;
    let wanted = request.requested_ip.unwrap_or(request.client_ip);
    let (message_type, lease) = match request.message_type {
        DhcpMessageType::Discover => (DhcpMessageType::Offer, Some(address)),
        DhcpMessageType::Request if wanted == address => (DhcpMessageType::Ack, Some(address)),
        DhcpMessageType::Request => (DhcpMessageType::Nak, None),
        DhcpMessageType::Inform => (DhcpMessageType::Ack, None),
        _ => return None,
    };
    let accepted = message_type != DhcpMessageType::Nak;

    let (gateway, mtu) = (GATEWAY.octets(), (MTU as u16).to_be_bytes());
    let option = |kind, data| DhcpOption { kind, data };
    let settings = [
        option(OPTION_DNS_SERVER, gateway.as_slice()),
        option(OPTION_NTP_SERVER, &gateway),
        option(OPTION_HOSTNAME, hostname.as_bytes()),
        option(OPTION_MTU, &mtu),
    ];
    let reply = DhcpRepr {
        message_type,
        secs: 0,
        your_ip: lease.unwrap_or(Ipv4Addr::UNSPECIFIED),
        lease_duration: lease.map(|_| LEASE_SECONDS),
        server_identifier: Some(GATEWAY),
        router: accepted.then_some(GATEWAY),
        subnet_mask: accepted.then_some(SUBNET.netmask()),
        additional_options: if accepted { &settings } else { &[] },
        requested_ip: None,
        parameter_request_list: None,
        dns_servers: None,
        max_size: None,
        ..request
    };
    let mut message = vec![0; reply.buffer_len().max(MIN_MESSAGE)];
    let mut space = DhcpPacket::new_unchecked(&mut message);
    reply.emit(&mut space).ok()?;

    let client = if accepted && request.client_ip == address {
        address
    } else {
        Ipv4Addr::BROADCAST
    };
    let client = SocketAddrV4::new(client, DHCP_CLIENT_PORT);
    let server = SocketAddrV4::new(GATEWAY, PORT);
    Some(packet::udp(server, client, &message))
}
