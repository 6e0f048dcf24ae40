//! Makes schedules up. A seed always gives the same ones, whatever becomes of them.

use std::{collections::BTreeMap, time::Duration};

use fastrand::Rng;
use muster_core::{NodeId, Stage};

use super::{Entry, Pair, Point, Schedule, Shape};
use crate::FaultKind;

const MOST_FAULTS: usize = 3;
/// In seconds. The longest outlasts a kubelet's time between two heartbeats.
const HOLDS: [u64; 4] = [2, 5, 10, 20];
/// In seconds. Half of all faults come at their point itself.
const DELAYS: [u64; 6] = [0, 0, 0, 1, 3, 8];

pub struct Generator {
    shape: Shape,
    random: Rng,
    /// How often each pair that the lab can have has been in a schedule.
    uses: BTreeMap<Pair, u32>,
}

impl Generator {
    /// Of these `kinds`, it takes those that the lab can have.
    pub fn new(shape: Shape, kinds: &[FaultKind], seed: u64) -> Generator {
        let points = Stage::ALL
            .map(Point::Stage)
            .into_iter()
            .chain([Point::PowerOn]);
        let pairs = points.flat_map(|point| kinds.iter().map(move |kind| (*kind, point)));
        let is_possible = |&(kind, point): &Pair| {
            let (worker, delay, held) = (NodeId::worker(1), Duration::ZERO, Duration::from_secs(1));
            let alone = Schedule(vec![Entry {
                kind,
                worker,
                point,
                delay,
                held,
            }]);
            shape.scenario("trial", &alone).is_ok()
        };
        Generator {
            uses: pairs.filter(is_possible).map(|pair| (pair, 0)).collect(),
            random: Rng::with_seed(seed),
            shape,
        }
    }

    pub fn possible_pairs(&self) -> impl Iterator<Item = Pair> {
        self.uses.keys().copied()
    }

    /// One of the least used, at the `point` if there is one.
    fn choose(&mut self, point: Option<Point>) -> Option<Pair> {
        let fitting = || (self.uses.iter()).filter(|((_, at), _)| point.is_none_or(|it| it == *at));
        let least = fitting().map(|(_, uses)| *uses).min()?;
        let rarest: Vec<_> = fitting()
            .filter(|it| *it.1 == least)
            .map(|it| *it.0)
            .collect();
        self.random.choice(rarest)
    }

    fn entry(&mut self, (kind, point): Pair) -> Option<Entry> {
        let delays = if kind.class().aim.takes_at() {
            &DELAYS[..]
        } else {
            &[0]
        };
        Some(Entry {
            kind,
            point,
            worker: NodeId::worker(self.random.u8(1..=self.shape.lab.workers.count)),
            delay: Duration::from_secs(*self.random.choice(delays)?),
            held: Duration::from_secs(self.random.choice(HOLDS)?),
        })
    }
}

impl Iterator for Generator {
    type Item = Schedule;

    /// `None` only if the lab can have none of the faults.
    fn next(&mut self) -> Option<Schedule> {
        let mut schedule = Schedule::default();
        for _ in 0..self.random.usize(1..=MOST_FAULTS) {
            let shared = schedule
                .0
                .last()
                .map(|it| it.point)
                .filter(|_| self.random.bool());
            let pair = self.choose(shared)?;
            let mut longer = schedule.clone();
            longer.0.push(self.entry(pair)?);
            longer.0.sort_by_key(|it| (it.point, it.delay));
            // Some faults exclude each other.
            if self.shape.scenario("trial", &longer).is_ok() {
                schedule = longer;
                self.uses.entry(pair).and_modify(|uses| *uses += 1);
            }
        }
        Some(schedule)
    }
}
