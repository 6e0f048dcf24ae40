//! Schedules of faults, which `muster explore` makes up and turns into scenarios.

mod generator;
mod shape;
#[cfg(test)]
mod tests;

use std::{fmt, time::Duration};

pub use generator::Generator;
use muster_core::{NodeId, Stage, units::format_duration};
pub use shape::Shape;

use crate::FaultKind;

/// Where in a join a fault begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Point {
    PowerOn,
    Stage(Stage),
}

/// What coverage counts.
pub type Pair = (FaultKind, Point);

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    kind: FaultKind,
    /// The one whose stage it waits for, and that it is aimed at unless it is a cluster's fault.
    worker: NodeId,
    point: Point,
    /// From the point.
    delay: Duration,
    held: Duration,
}

/// Faults in order. Those of one point overlap, and are healed before the next point is awaited:
/// a fault in force could keep a worker from ever getting there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schedule(Vec<Entry>);

impl Schedule {
    /// One for each fault.
    pub fn pairs(&self) -> impl Iterator<Item = Pair> {
        self.0.iter().map(|it| (it.kind, it.point))
    }

    pub fn kinds(&self) -> impl Iterator<Item = FaultKind> {
        self.0.iter().map(|it| it.kind)
    }

    /// `None` if it has no fault at that place, or no other.
    pub fn without(&self, place: usize) -> Option<Schedule> {
        let mut rest = self.0.clone();
        (place < rest.len() && rest.len() > 1).then(|| {
            rest.remove(place);
            Schedule(rest)
        })
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Point::PowerOn => f.write_str("power-on"),
            Point::Stage(stage) => stage.fmt(f),
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = |it: &Entry| match it.delay {
            Duration::ZERO => format!("{} at {}", it.kind, it.point),
            delay => format!("{} {} after {}", it.kind, format_duration(delay), it.point),
        };
        match &self.0[..] {
            [] => f.write_str("no fault"),
            entries => f.write_str(&entries.iter().map(words).collect::<Vec<_>>().join(", ")),
        }
    }
}
