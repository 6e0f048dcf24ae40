//! Sizes the pool for pending pods, and gives up on a machine that is late, as the cluster
//! autoscaler does. It never removes an idle node.

use std::time::Duration;

use muster_core::{state::Backoff, units::format_duration};

use super::Machine;

/// A new node gets this many scans to take the pods that it was added for.
const SCANS_TO_SETTLE: u32 = 10;

/// The autoscaler's first back-off.
const BACKOFF: Duration = Duration::from_secs(5 * 60);

pub struct Settings {
    pub max_replicas: u8,
    pub provision_timeout: Duration,
    /// Changes when the scaler is restarted.
    pub started: Option<String>,
}

#[derive(Default)]
pub struct Scaler {
    pub backoff: Option<Backoff>,
    backoff_end: Duration,
    started: Option<String>,
    settling: u32,
}

impl Scaler {
    /// Returns the size that the pool should have, if it is another. `now` is in the scenario's time.
    pub(super) fn scan(
        &mut self,
        settings: &Settings,
        machines: &[Machine],
        pending_pods: u32,
        now: Duration,
    ) -> Option<u8> {
        if self.started != settings.started {
            let started = settings.started.clone();
            *self = Scaler {
                started,
                ..Scaler::default()
            };
        }
        // The pool shrinks from its end.
        let is_late = |it: &&Machine| !it.has_node && it.age >= settings.provision_timeout;
        if let Some(late) = machines.last().filter(is_late) {
            let timeout = format_duration(settings.provision_timeout);
            self.backoff = Some(Backoff {
                reason: format!(
                    "a scale-up timed out: {} had no Node after {timeout}",
                    late.node
                ),
                pending_pods,
                scans: 0,
                is_autoscaler: false,
            });
            (self.backoff_end, self.settling) = (now + BACKOFF, 0);
            return u8::try_from(machines.len() - 1).ok();
        }
        self.backoff.take_if(|_| now >= self.backoff_end);
        if let Some(backoff) = &mut self.backoff {
            backoff.pending_pods = pending_pods;
            backoff.scans = backoff.scans.saturating_add(pending_pods.min(1));
            return None;
        }
        self.settling = if machines.iter().all(|it| it.is_ready) {
            self.settling.saturating_sub(1)
        } else {
            SCANS_TO_SETTLE
        };
        let larger = u8::try_from(machines.len() + 1).ok()?;
        (pending_pods > 0 && self.settling == 0 && larger <= settings.max_replicas)
            .then_some(larger)
    }
}

#[cfg(test)]
mod tests {
    use muster_core::NodeId;

    use super::*;

    #[test]
    fn a_late_machine_stops_it_for_five_minutes_or_until_it_restarts() {
        let mut settings = Settings {
            max_replicas: 2,
            provision_timeout: Duration::from_secs(60),
            started: None,
        };
        let starting = |age| Machine {
            node: NodeId::worker(1),
            age: Duration::from_secs(age),
            has_node: false,
            is_ready: false,
        };
        let mut scaler = Scaler::default();
        let mut scan = |settings: &Settings, machines: &[Machine], pending, now| {
            scaler.scan(settings, machines, pending, Duration::from_secs(now))
        };
        assert_eq!(scan(&settings, &[], 0, 0), None);
        assert_eq!(scan(&settings, &[], 1, 0), Some(1));
        assert_eq!(scan(&settings, &[starting(59)], 1, 59), None);
        assert_eq!(scan(&settings, &[starting(60)], 1, 60), Some(0));
        assert!((60..360).all(|now| scan(&settings, &[], 1, now).is_none()));
        assert_eq!(scan(&settings, &[], 1, 360), Some(1));
        assert_eq!(scan(&settings, &[starting(60)], 1, 420), Some(0));
        settings.started = Some("again".into());
        assert_eq!(scan(&settings, &[], 1, 421), Some(1));
    }
}
