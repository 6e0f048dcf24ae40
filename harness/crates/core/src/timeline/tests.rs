//! Stages across boots.

use super::*;
use crate::Event;

const NODE: NodeId = NodeId::worker(1);

fn proven(stage: Stage, proof: &str) -> Event {
    Event::Reached {
        node: NODE,
        stage,
        proof: Some(proof.to_owned()),
    }
}

fn timeline(events: &[(u64, Event)]) -> Timeline {
    let mut timeline = Timeline::default();
    for (at, event) in events {
        timeline.add(Duration::from_secs(*at), event);
    }
    timeline
}

#[test]
fn a_stage_counts_once_from_power_on_and_dates_its_prerequisites() {
    let timeline = timeline(&[
        (10, Event::powered_on(NodeId::worker(1), "abcdef")),
        (14, Event::reached(NODE, Stage::Booted)),
        (20, proven(Stage::CsrCreated, "csr")),
        (21, Event::reached(NODE, Stage::Authenticated)),
        (30, Event::reached(NODE, Stage::Booted)),
    ]);
    let stages = timeline.boot(NODE).unwrap().stages.iter();
    let stages: Vec<_> = stages.map(|(stage, at)| (*stage, at.as_secs())).collect();
    use Stage::*;
    assert_eq!(
        stages,
        [
            (Booted, 4),
            (ApiReached, 10),
            (Authenticated, 10),
            (CsrCreated, 10)
        ]
    );
    assert_eq!(timeline.stuck_at(NODE), Some(Configured));
}

#[test]
fn the_node_object_of_an_earlier_boot_proves_nothing() {
    let mut events = vec![
        (0, Event::powered_on(NodeId::worker(1), "abcdef")),
        (5, proven(Stage::Ready, "first")),
        (10, Event::powered_on(NodeId::worker(1), "abcdef")),
        (11, proven(Stage::Ready, "first")),
    ];
    assert_eq!(timeline(&events).stuck_at(NODE), Some(Stage::Booted));
    events.push((15, proven(Stage::Registered, "second")));
    assert_eq!(timeline(&events).stuck_at(NODE), Some(Stage::Ready));
}

#[test]
fn a_destroyed_node_has_everything_before_it_again() {
    let events = [
        (0, Event::powered_on(NodeId::worker(1), "abcdef")),
        (5, proven(Stage::Ready, "id")),
        (6, Event::Destroyed { node: NODE }),
    ];
    assert_eq!(timeline(&events).stuck_at(NODE), Some(Stage::Booted));
}

#[test]
fn a_node_that_waits_for_its_next_boot_is_not_judged_by_its_last() {
    let mut events = vec![
        (0, Event::powered_on(NodeId::worker(1), "abcdef")),
        (5, proven(Stage::Ready, "id")),
        (6, Event::Queued { node: NODE }),
    ];
    assert_eq!(timeline(&events).stuck_at(NODE), Some(Stage::Booted));
    assert!(timeline(&events).boot(NODE).is_none());
    events.push((9, Event::powered_on(NodeId::worker(1), "abcdef")));
    assert!(timeline(&events).boot(NODE).is_some());
}

#[test]
fn a_restored_node_can_panic() {
    let events = [
        (0, Event::restored(NODE)),
        (
            1,
            Event::KernelPanic {
                node: NODE,
                text: String::new(),
            },
        ),
    ];
    assert!(timeline(&events).has_panicked(NODE) && !timeline(&events[..1]).has_panicked(NODE));
}

#[test]
fn a_restored_node_has_joined_and_carries_no_times() {
    let timeline = timeline(&[(0, Event::restored(NODE)), (1, proven(Stage::Ready, "id"))]);
    assert!(timeline.boot(NODE).is_none() && timeline.stuck_at(NODE).is_none());
    assert_eq!(timeline.stuck_at(NodeId::worker(2)), Some(Stage::Booted));
}

const REBOOTED: Event = Event::Rebooted {
    node: NODE,
    unix_s: 0.0,
};

#[test]
fn a_restored_node_that_restarts_has_to_join_again() {
    let events = [
        (0, Event::restored(NODE)),
        (1, proven(Stage::CsrIssued, "csr")),
        (1, proven(Stage::Ready, "old")),
        (10, REBOOTED),
        (11, proven(Stage::CsrIssued, "csr")),
        (11, proven(Stage::Ready, "old")),
        (30, proven(Stage::Ready, "new")),
    ];
    assert!(
        !timeline(&events[..2]).knows_snapshot_boots()
            && timeline(&events[..3]).knows_snapshot_boots()
    );
    assert!(timeline(&events[..6]).boot(NODE).unwrap().stages.is_empty());
    assert_eq!(
        timeline(&events).boot(NODE).unwrap().stages[&Stage::Ready],
        Duration::from_secs(20)
    );
}

#[test]
fn only_a_restart_after_a_failed_install_is_trouble() {
    let events = [
        (0, Event::powered_on(NODE, "abcdef")),
        (5, Event::Installing { node: NODE }),
        (6, Event::log_error(NODE, "console", "failed".into())),
        (10, REBOOTED),
        (15, Event::Installing { node: NODE }),
        (22, Event::Installed { node: NODE }),
        (25, REBOOTED),
    ];
    let state = |seen: Timeline| {
        let is_rewritten = seen.is_rewritten_since(NODE, Duration::ZERO);
        (
            seen.boot(NODE).unwrap().restarts,
            seen.log_errors(NODE).count(),
            seen.is_installing(NODE),
            is_rewritten,
        )
    };
    assert_eq!(state(timeline(&events[..4])), (1, 1, true, false));
    assert_eq!(state(timeline(&events)), (0, 0, false, true));
    assert_eq!(
        timeline(&events).install_durations(NODE),
        [Duration::from_secs(7)]
    );
}

#[test]
fn a_flood_of_restarts_is_counted_and_not_kept() {
    let mut timeline = timeline(&[(0, Event::powered_on(NodeId::worker(1), "abcdef"))]);
    let mut add = |event| timeline.add(Duration::ZERO, &event);
    for number in 0..3000 {
        add(Event::Rebooted {
            node: NODE,
            unix_s: 0.0,
        });
        assert_eq!(add(proven(Stage::Ready, "old")), number == 0);
    }
    assert!(timeline.nodes[&NODE].len() <= 256);
    assert_eq!(timeline.boot_count(NODE), 3001);
    assert_eq!(timeline.boot(NODE).unwrap().restarts, 3000);
}

#[test]
fn a_flood_of_different_errors_keeps_only_the_latest() {
    let mut timeline = timeline(&[(0, Event::powered_on(NodeId::worker(1), "abcdef"))]);
    let word = |n: u32| {
        n.to_string()
            .bytes()
            .map(|digit| char::from(digit + 49))
            .collect::<String>()
    };
    for n in 0..3000 {
        timeline.add(Duration::ZERO, &Event::log_error(NODE, "kubelet", word(n)));
    }
    assert_eq!(timeline.log_errors(NODE).count(), 256);
    assert_eq!(timeline.log_errors(NODE).next().unwrap().text, word(2999));
}

#[test]
fn only_a_boots_first_panic_is_news() {
    let mut timeline = timeline(&[(0, Event::powered_on(NodeId::worker(1), "abcdef"))]);
    let news = ["first", "second"].map(|text| {
        timeline.add(
            Duration::ZERO,
            &Event::KernelPanic {
                node: NODE,
                text: text.into(),
            },
        )
    });
    assert_eq!(news, [true, false]);
}

#[test]
fn the_kubelet_has_started_by_its_first_request_once_it_is_known_to_run() {
    let node = NodeId::worker(1);
    for proof in [Stage::KubeletStarted, Stage::Registered] {
        let mut timeline = Timeline::default();
        timeline.add(Duration::ZERO, &Event::powered_on(node, "abcdef"));
        timeline.add(
            Duration::from_secs(5),
            &Event::reached(node, Stage::ApiReached),
        );
        assert!(!timeline.is_past(node, Stage::KubeletStarted));
        timeline.add(Duration::from_secs(9), &Event::reached(node, proof));
        assert_eq!(
            timeline.boot(node).unwrap().stages[&Stage::KubeletStarted],
            Duration::from_secs(5)
        );
    }
}
