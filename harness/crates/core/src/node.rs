//! Nodes, and the clusters that they join.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{serde_as_text, units::Size, words};

words! {
    /// What a node is for.
    Role, "role" {
        ControlPlane = "control-plane",
        Worker = "worker",
    }
}

words! {
    /// One of the lab's two clusters.
    Cluster, "cluster" {
        /// The cluster of the control-plane VMs.
        Management = "management",
        /// The cluster whose control plane runs in it as pods.
        Tenant = "tenant",
    }
}

pub const API_PORT: u16 = 6443;

/// The name of the serial console's log.
pub const CONSOLE: &str = "console";

/// A node's name, such as `worker-1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    /// What the node is for.
    pub role: Role,
    /// Counts from 1 within the role.
    pub number: u8,
}

impl NodeId {
    /// The worker with this number.
    pub const fn worker(number: u8) -> Self {
        Self {
            role: Role::Worker,
            number,
        }
    }

    /// The control plane with this number.
    pub const fn control_plane(number: u8) -> Self {
        Self {
            role: Role::ControlPlane,
            number,
        }
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}-{}", self.role, self.number))
    }
}

impl FromStr for NodeId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.rsplit_once('-').and_then(|(role, number)| {
            Some(Self {
                role: role.parse().ok()?,
                number: number.parse().ok()?,
            })
        });
        parsed
            .filter(|node| node.number > 0 && node.to_string() == text)
            .ok_or_else(|| format!("`{text}` is not a node name like worker-1 or control-plane-1"))
    }
}

serde_as_text!(NodeId, ToString::to_string);

/// The hardware of one VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MachineSize {
    /// Virtual CPUs.
    pub cpus: u8,
    /// RAM.
    pub memory: Size,
    /// The size of the sparse disk.
    pub disk: Size,
}
