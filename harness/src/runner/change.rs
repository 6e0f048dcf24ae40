//! When the steps last changed the lab. What was seen before that proves nothing of the present.

use std::{ops::Range, time::Duration};

use muster_scenario::Action;

/// Multiplied by the time scale. What a kubelet sent before a change can arrive this long after it.
const IN_FLIGHT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
pub struct Change {
    /// When the latest step that could change the lab began.
    pub began: Duration,
    /// From when a node's word shows that it has survived every step. `None` while no step could
    /// have harmed one.
    pub settled: Option<Duration>,
}

impl Change {
    pub fn note(&mut self, action: &Action, span: Range<Duration>, time_scale: f64) {
        if action.only_watches() {
            return;
        }
        self.began = span.start;
        if !matches!(action, Action::Start(_)) {
            self.settled = Some(span.end + IN_FLIGHT.mul_f64(time_scale.max(1.0)));
        }
    }
}
