//! The lab's address plan. These addresses exist only inside the switch.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddrV4},
};

use ipnet::Ipv4Net;
use muster_core::{Cluster, NodeId, Role};
use smoltcp::wire::EthernetAddress;

/// The segment that every VM is on.
pub const SUBNET: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 5, 0, 0), 24);
/// Router, DHCP, DNS, NTP and registry.
pub const GATEWAY: Ipv4Addr = Ipv4Addr::new(10, 5, 0, 1);
/// The tenant's endpoint, which the gateway also answers for.
pub const TENANT: Ipv4Addr = Ipv4Addr::new(10, 5, 0, 2);
/// The address that control planes may share.
pub const VIP: Ipv4Addr = Ipv4Addr::new(10, 5, 0, 3);
/// Talos's discovery service, in a lab that has it.
pub const DISCOVERY: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(10, 5, 0, 4), 3000);
/// No guest is given this one.
pub const VACANT: Ipv4Addr = Ipv4Addr::new(10, 5, 0, 9);
/// The management API server's cluster IP, on both guests.
pub const MANAGEMENT_CLUSTER_IP: Ipv4Addr = Ipv4Addr::new(10, 96, 0, 1);
/// Jumbo frames, because an emulated guest pays per packet.
pub const MTU: usize = 9000;

/// Where balanced connections appear to come from. It lies off the segment, so that replies
/// return through the gateway and not straight to the client.
const PROXIED: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 5, 1, 0), 24);

/// An Ethernet address, displayed as QEMU takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mac(pub EthernetAddress);

impl Mac {
    /// The inverse of [`mac`].
    pub fn owner(self) -> Option<Ipv4Addr> {
        let [_, _, octets @ ..] = self.0.0;
        let address = Ipv4Addr::from(octets);
        (mac(address) == self).then_some(address)
    }
}

impl fmt::Display for Mac {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d, e, f] = self.0.0;
        write!(out, "{a:02x}:{b:02x}:{c:02x}:{d:02x}:{e:02x}:{f:02x}")
    }
}

/// The NIC at `address`. Being derived, it keeps a restored guest's ARP cache right in a new lab.
pub fn mac(address: Ipv4Addr) -> Mac {
    let [a, b, c, d] = address.octets();
    Mac(EthernetAddress([0x52, 0x54, a, b, c, d]))
}

/// How a node appears to a balanced backend. Addresses off the segment are unchanged.
pub fn proxied(address: Ipv4Addr) -> Ipv4Addr {
    renumber(address, SUBNET, PROXIED)
}

/// The inverse of [`proxied`].
pub fn unproxied(address: Ipv4Addr) -> Ipv4Addr {
    renumber(address, PROXIED, SUBNET)
}

/// Whether packets for `address` are the gateway's to answer.
pub fn is_gateway(address: Ipv4Addr) -> bool {
    address == GATEWAY || address == TENANT || unproxied(address) != address
}

/// Whether a VM may hold `address`.
pub fn is_guest(address: Ipv4Addr) -> bool {
    SUBNET.network() < address && address < SUBNET.broadcast() && !is_gateway(address)
}

fn renumber(address: Ipv4Addr, from: Ipv4Net, to: Ipv4Net) -> Ipv4Addr {
    if from.contains(&address) {
        to.network() | (address & from.hostmask())
    } else {
        address
    }
}

const CONTROL_PLANE_BASE: u8 = 10;

const WORKER_BASE: u8 = 100;

pub fn address_of(node: NodeId) -> Ipv4Addr {
    let base = match node.role {
        Role::ControlPlane => CONTROL_PLANE_BASE,
        Role::Worker => WORKER_BASE,
    };
    let [a, b, c, _] = GATEWAY.octets();
    Ipv4Addr::new(a, b, c, base.saturating_add(node.number))
}

pub fn node_at(address: Ipv4Addr) -> Option<NodeId> {
    let node = match address.octets()[3] {
        host if host > WORKER_BASE => NodeId::worker(host - WORKER_BASE),
        host if host > CONTROL_PLANE_BASE => NodeId::control_plane(host - CONTROL_PLANE_BASE),
        _ => return None,
    };
    (address_of(node) == address).then_some(node)
}

/// The gateway's port that API servers post to, under the name of their cluster.
pub const AUDIT_PORT: u16 = 8080;

pub fn audit_webhook(cluster: Cluster) -> String {
    format!("http://{}:{AUDIT_PORT}/{cluster}", GATEWAY)
}

/// The gateway's port from which Flux downloads the tenant's chart.
pub const CHART_PORT: u16 = 8081;

/// Where a Talos worker asks for the certificate of its own API.
pub const TRUSTD_PORT: u16 = 50001;
