//! What follows from the stage times of one boot.

use std::collections::BTreeMap;

use muster_core::{Stage, units::to_millisecond};

/// Seconds, by stage.
pub type StageTimes = BTreeMap<Stage, f64>;

/// The early stages overlap, so one begins where the latest stage that led up to it ended.
pub fn beginning(times: &StageTimes, stage: Stage) -> f64 {
    let earlier = times.range(..stage).map(|(_, at)| *at);
    (earlier.filter(|at| times.get(&stage).is_none_or(|end| at <= end))).fold(0.0, f64::max)
}

/// Each stage's own duration, given the times since power-on.
pub fn durations(times: &StageTimes) -> StageTimes {
    let own = |(stage, at): (&Stage, &f64)| (*stage, to_millisecond(at - beginning(times, *stage)));
    times.iter().map(own).collect()
}

/// Every stage, in the order in which it was reached. One that was not keeps its usual place.
pub fn in_order(time: impl Fn(Stage) -> Option<f64>) -> [Stage; Stage::ALL.len()] {
    let mut latest = 0.0;
    let mut stages = Stage::ALL.map(|stage| {
        latest = time(stage).unwrap_or(0.0).max(latest);
        (stage, time(stage).unwrap_or(latest))
    });
    stages.sort_by(|a, b| a.1.total_cmp(&b.1));
    stages.map(|(stage, _)| stage)
}
