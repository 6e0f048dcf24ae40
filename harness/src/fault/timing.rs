//! Waits for the moment at which a fault is to strike.

use std::{collections::BTreeSet, time::Duration};

use anyhow::Result;

use super::Missed;
use crate::{
    lab::Site,
    observe::Timeline,
    terms::{NodeId, Stage},
    units::format_duration,
};

/// Times the time scale. It is a backstop; an `expect` before the step sets a real budget.
const LIMIT: Duration = Duration::from_secs(5 * 60);

/// The next of these nodes to reach the stage.
pub async fn next_at(site: &Site, nodes: &BTreeSet<NodeId>, stage: Stage) -> Result<NodeId> {
    let limit = LIMIT.mul_f64(site.time_scale);
    let arrived = |seen: &Timeline| nodes.iter().copied().find(|it| seen.is_past(*it, stage));
    let arrival = tokio::time::timeout(limit, site.journal.until(arrived)).await;
    let limit = format_duration(limit);
    Ok(arrival.map_err(|_| {
        Missed(format!(
            "no node that it waits for reached {stage} in {limit}"
        ))
    })?)
}
