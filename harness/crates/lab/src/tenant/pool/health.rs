//! Decides which machines to replace, as Cluster API's MachineHealthCheck does.

use std::time::Duration;

use muster_core::NodeId;

use super::Machine;

pub struct HealthCheck {
    pub startup_timeout: Duration,
    pub max_unhealthy: Limit,
}

pub enum Limit {
    Machines(usize),
    /// Rounded down.
    Percent(usize),
}

#[derive(Default)]
pub struct Finding {
    /// Without a Node past the timeout.
    pub overdue: Vec<NodeId>,
    /// Why none of them may be replaced, if so.
    pub stopped: Option<String>,
}

impl HealthCheck {
    pub(super) fn check(&self, machines: &[Machine]) -> Finding {
        let total = machines.len();
        let allowed = match self.max_unhealthy {
            Limit::Machines(count) => count,
            Limit::Percent(percent) => total * percent / 100,
        };
        // One that is still starting counts too, so the first of two to time out is not replaced.
        let unhealthy = machines.iter().filter(|it| !it.is_ready).count();
        let is_overdue = |it: &&Machine| !it.has_node && it.age >= self.startup_timeout;
        Finding {
            overdue: machines.iter().filter(is_overdue).map(|it| it.node).collect(),
            stopped: (unhealthy > allowed).then(|| {
                format!("{unhealthy} of {total} machines are not healthy, and maxUnhealthy allows {allowed}")
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each machine is its age and whether it has joined. Returns the overdue, and whether it acts.
    fn check(machines: &[(u64, bool)]) -> (usize, bool) {
        let machine = |(&(age, joined), n)| Machine {
            node: NodeId::worker(n),
            age: Duration::from_secs(age),
            has_node: joined,
            is_ready: joined,
        };
        let check = HealthCheck {
            startup_timeout: Duration::from_secs(60),
            max_unhealthy: Limit::Percent(50),
        };
        let found = check.check(&machines.iter().zip(1..).map(machine).collect::<Vec<_>>());
        (found.overdue.len(), found.stopped.is_none())
    }

    #[test]
    fn half_is_rounded_down_and_a_starting_machine_is_not_healthy() {
        assert_eq!(check(&[(99, true), (59, false)]), (0, true));
        assert_eq!(check(&[(99, true), (60, false)]), (1, true));
        assert_eq!(check(&[(60, false)]), (1, false));
        assert_eq!(check(&[(60, false), (1, false)]), (1, false));
        assert_eq!(check(&[(99, true), (60, false), (60, false)]), (2, false));
    }
}
