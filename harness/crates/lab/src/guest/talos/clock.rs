//! Steps the clock of a restored control plane, through a pod that listens for the time.
//!
//! Talos's own time sync would take minutes to notice, and on a jump of more than 15 minutes it
//! restarts the control plane.

use std::{
    net::SocketAddrV4,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};
use muster_core::NodeId;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::net::{Network, address::address_of};

pub const PORT: u16 = 50100;

const LIMIT: Duration = Duration::from_secs(60);

/// To the nearest second. Talos's time sync does the rest.
pub async fn set(network: &Network, node: NodeId) -> Result<()> {
    let exchange = async {
        let mut pod = (network.connect(SocketAddrV4::new(address_of(node), PORT))).await?;
        let now = network.time().duration_since(SystemTime::UNIX_EPOCH)?;
        let line = format!("{:.0}\n", now.as_secs_f64());
        pod.write_all(line.as_bytes()).await?;
        let mut answer = [0; 3];
        pod.read_exact(&mut answer).await?;
        ensure!(&answer == b"set", "the lab-clock pod failed");
        Ok(())
    };
    let answered = tokio::time::timeout(LIMIT, exchange).await;
    answered.context("the lab-clock pod is silent")?
}
