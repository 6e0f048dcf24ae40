//! What can be wrong with a node's link, or with the gateway's services to it.

use std::time::Duration;

use crate::{NodeId, units::Size};

/// Those of the link act in both directions, but for the ones on a port.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Impairment {
    /// Only the gateway's own services are in reach.
    Partition,
    LinkDown,
    /// What the node sends to this port vanishes.
    PortDropped(u16),
    /// What it sends to this port is rejected.
    PortRefused(u16),
    Loss {
        percent: u8,
        seed: u64,
    },
    Delay(Duration),
    /// So much a second.
    Bandwidth(Size),
    /// Larger packets vanish, and the sender is not told.
    MtuBlackHole(Size),
    TrustdBlocked,
    /// The resolver does not answer.
    DnsDead,
    /// It knows no name.
    DnsMissing,
    /// It gives every name an address at which there is nothing.
    DnsWrong,
    NtpDead,
    /// The time server is off by so much.
    ClockSkew(jiff::SignedDuration),
    RegistryDown,
    /// The registry takes this long over each request.
    RegistrySlow(Duration),
    RegistryRateLimited,
    /// DHCP gives it the address of this other node.
    AddressOf(NodeId),
}
