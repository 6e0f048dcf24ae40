//! Makes the disk of a running VM slow or makes it fail, and measures it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use muster_core::units::Size;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::qmp::{Qmp, command};

/// The id of the node's own drive on QEMU's command line.
const DRIVE: &str = "disk";
/// Block nodes of ours. Errors are injected at the events that a format above the injector emits.
const FAILING: &str = "failing";
const INJECTOR: &str = "injector";

#[derive(Clone, Copy, Default, PartialEq)]
pub struct DiskHealth {
    /// What it reads and writes in a second, together.
    pub rate: Option<Size>,
    /// How many reads and writes it does in a second, together.
    pub iops: Option<u32>,
    /// Every read and write ends in EIO.
    pub fails: bool,
}

/// Returns once QEMU shows the change. A disk that fails does so until the VM loses power.
pub async fn impair(qmp: &Qmp, health: DiskHealth) -> Result<()> {
    let (before, rate) = (query(qmp).await?, health.rate.map_or(0, Size::bytes));
    let iops = health.iops.unwrap_or(0);
    if (before.inserted.bps, before.inserted.iops) != (rate, iops) {
        qmp.execute(Throttle(json!({
            "id": before.qdev, "bps": rate, "bps_rd": 0, "bps_wr": 0,
            "iops": iops, "iops_rd": 0, "iops_wr": 0,
        })))
        .await?;
    }
    if health.fails && !before.fails() {
        let errors = ["read_aio", "write_aio"].map(|event| json!({"event": event}));
        let injector = json!({
            "driver": "blkdebug", "node-name": INJECTOR,
            "image": before.inserted.node_name, "inject-error": errors,
        });
        let failing = json!({"driver": "raw", "node-name": FAILING, "file": injector});
        qmp.execute(AddNode(failing)).await?;
        let swap = json!({"path": before.qdev, "property": "drive", "value": FAILING});
        qmp.execute(SetProperty(swap)).await?;
    }
    let after = query(qmp).await?;
    ensure!(
        (after.inserted.bps, after.inserted.iops) == (rate, iops)
            && (after.fails() || !health.fails),
        "QEMU took the change to the disk, and does not show it"
    );
    Ok(())
}

/// The writes that a disk has completed so far.
#[derive(Clone, Copy, Deserialize)]
pub struct Writes {
    wr_operations: u64,
    wr_total_time_ns: u64,
}

impl Writes {
    /// How long one has taken on average since `earlier`; `None` if none has completed.
    pub fn latency_since(self, earlier: Writes) -> Option<Duration> {
        let time = self
            .wr_total_time_ns
            .checked_sub(earlier.wr_total_time_ns)?;
        let count = self.wr_operations.checked_sub(earlier.wr_operations)?;
        time.checked_div(count).map(Duration::from_nanos)
    }
}

pub async fn writes(qmp: &Qmp) -> Result<Writes> {
    let drive = own(qmp.execute(QueryBlockStats {}).await?)?;
    Ok(Writes::deserialize(&drive["stats"])?)
}

async fn query(qmp: &Qmp) -> Result<Drive> {
    Ok(serde_json::from_value(own(qmp
        .execute(QueryBlock {})
        .await?)?)?)
}

fn own(drives: Vec<Value>) -> Result<Value> {
    let own = drives.into_iter().find(|it| it["device"] == DRIVE);
    own.context("QEMU shows no disk")
}

#[derive(Deserialize)]
struct Drive {
    qdev: String,
    inserted: Medium,
}

impl Drive {
    fn fails(&self) -> bool {
        self.inserted.node_name == FAILING
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Medium {
    node_name: String,
    bps: u64,
    iops: u32,
}

#[derive(Serialize)]
struct QueryBlock {}

#[derive(Serialize)]
struct QueryBlockStats {}
#[derive(Serialize)]
struct Throttle(Value);
#[derive(Serialize)]
struct AddNode(Value);
#[derive(Serialize)]
struct SetProperty(Value);

command!(QueryBlock, "query-block", Vec<Value>);
command!(QueryBlockStats, "query-blockstats", Vec<Value>);
command!(Throttle, "block_set_io_throttle", qapi::Empty);
command!(AddNode, "blockdev-add", qapi::Empty);
command!(SetProperty, "qom-set", qapi::Empty);
