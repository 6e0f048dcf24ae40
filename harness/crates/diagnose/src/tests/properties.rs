//! Real runs' events, lost, repeated and out of order by a seed.

use std::{collections::BTreeMap, fs, path::Path, time::Duration};

use fastrand::Rng;
use muster_core::{Event, NodeId, Stage, Timeline};

use super::read_recording;
use crate::diagnose;

type Times = BTreeMap<(NodeId, usize, Stage), Duration>;

fn recordings() -> Vec<Vec<Event>> {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/recordings/debian");
    let mut runs: Vec<_> = fs::read_dir(dir)
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    runs.sort();
    let events = |run: &_| {
        let mut events = Vec::new();
        read_recording(run, |_, event| events.push(event)).unwrap();
        events
    };
    runs.iter().map(|run| events(run.as_path())).collect()
}

fn times(timeline: &Timeline) -> Times {
    let mut times = Times::new();
    for (node, boots) in &timeline.nodes {
        for (number, boot) in boots.iter().enumerate() {
            times.extend((boot.stages.iter()).map(|(stage, at)| ((*node, number, *stage), *at)));
        }
    }
    times
}

#[test]
fn in_any_order_a_stage_keeps_its_time_and_a_finding_names_what_is_needed() {
    let (recordings, mut findings) = (recordings(), 0);
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let mut events = recordings[random.usize(..recordings.len())].clone();
        let other = &recordings[random.usize(..recordings.len())];
        for _ in 0..random.usize(..40) {
            let (from, to) = (random.usize(..events.len()), random.usize(..events.len()));
            match random.u8(..3) {
                0 => events.swap(from, to),
                1 => events[to] = events[from].clone(),
                _ => events.insert(to, other[random.usize(..other.len())].clone()),
            }
        }

        let (mut timeline, mut now, mut before) =
            (Timeline::default(), Duration::ZERO, Times::new());
        for event in &events {
            now += Duration::from_millis(random.u64(..3000));
            let is_news = timeline.add(now, event);
            let after = times(&timeline);
            let is_kept = |(key, at)| after.get(key) == Some(at);
            assert!(
                before.iter().all(is_kept),
                "seed {seed}: {event:?} changed a time"
            );
            assert!(
                is_news || after == before,
                "seed {seed}: {event:?} was news"
            );
            before = after;
        }
        for (&(node, boot, stage), at) in &before {
            let first = match stage {
                Stage::Authenticated => Stage::ApiReached,
                Stage::CsrIssued => Stage::CsrCreated,
                Stage::Ready => Stage::Authenticated,
                _ => continue,
            };
            let earlier = before.get(&(node, boot, first));
            assert!(
                earlier.is_some_and(|it| it <= at),
                "seed {seed}: {stage} before {first}"
            );
        }
        for node in timeline.known_nodes() {
            if let Some(finding) = diagnose(&timeline, node) {
                findings += 1;
                let is_needed = !timeline.stands_at(node, finding.stage);
                assert!(is_needed || timeline.has_panicked(node), "seed {seed}");
            }
        }
    }
    assert!(findings > 50, "only {findings} nodes were stuck");
}
