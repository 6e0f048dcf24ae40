//! What can be wrong with a node's link.

use std::time::Duration;

use crate::units::Size;

/// Each acts in both directions, but for the two on ports.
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
}
