//! A node that was ready at 20 s, and a step that has settled at 30 s.

use muster_core::state::{NodeStatus, PodStatus, Pool};
use muster_scenario::PoolCount;

use super::*;

const SETTLED: u64 = 30;
const POD: &str = "default/web";

fn at(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn pod(container: &str) -> Event {
    let status = PodStatus {
        node: Some(NODE),
        containers: [container.to_owned()].into(),
        unready: None,
    };
    let (cluster, pods) = (Cluster::Tenant, [(POD.to_owned(), status)].into());
    Event::Pods { cluster, pods }
}

fn status(status: NodeStatus) -> Event {
    Event::NodeStatus { node: NODE, status }
}

/// These come at 31 s.
fn after(events: &[Event]) -> Timeline {
    let mut timeline = stuck_at(Stage::Ready, 0);
    let pool = Event::Pool(Pool {
        ready: 1,
        ..Pool::default()
    });
    for event in [Event::reached(NODE, Stage::Ready), pod("a"), pool] {
        timeline.add(at(20), &event);
    }
    for event in events {
        timeline.add(at(SETTLED + 1), event);
    }
    timeline
}

fn late(timeline: &Timeline) -> Wait<'_> {
    Wait {
        settled: Some(at(SETTLED)),
        ..wait(timeline, true)
    }
}

/// Of `reach: registered`, `reach: ready`, `running` and `pool`.
fn verdicts(timeline: &Timeline) -> [Judgement; 4] {
    let wait = late(timeline);
    [
        wait.reach(&[NODE], Stage::Registered),
        wait.reach(&[NODE], Stage::Ready),
        wait.running(Cluster::Tenant, POD),
        wait.pool(&[(PoolCount::Ready, 1)].into()),
    ]
}

fn passes(timeline: &Timeline) -> [Option<bool>; 4] {
    verdicts(timeline).map(|it| Some(it?.is_ok()))
}

#[test]
fn a_node_has_to_be_heard_from_after_a_change() {
    assert_eq!(passes(&after(&[])), [None; 4]);
    let alive = after(&[Event::Heartbeat { node: NODE }]);
    assert_eq!(passes(&alive), [Some(true); 4]);
}

#[test]
fn a_node_that_has_lapsed_fails_each_expectation_and_keeps_its_times() {
    let node = NODE;
    for (event, words) in [
        (Event::PoweredOff { node }, "worker-1 has no power"),
        (Event::Paused { node }, "worker-1 is paused"),
        (Event::Silent { node }, "worker-1 has stopped renewing"),
        (status(NodeStatus::Deleted), "worker-1 has been deleted"),
    ] {
        let timeline = after(&[Event::Heartbeat { node }, event]);
        for verdict in verdicts(&timeline) {
            let miss = verdict.unwrap().unwrap_err();
            assert!(miss.why.contains(words) && !miss.is_only_slow, "{miss:?}");
        }
        assert_eq!(timeline.boot(node).unwrap().stages.len(), Stage::ALL.len());
        assert_eq!(late(&timeline).reach(&[node], Stage::Booted), Some(Ok(())));
        let stuck = late(&timeline).stuck(&expect(Stage::Ready, None));
        assert_eq!(stuck, Some(Ok(())));
    }
}

#[test]
fn a_node_that_is_not_ready_is_still_registered() {
    let not_ready = status(NodeStatus::NotReady("no runtime".to_owned()));
    let timeline = after(&[Event::Heartbeat { node: NODE }, not_ready]);
    assert_eq!(passes(&timeline), [true, false, false, false].map(Some));
}

#[test]
fn a_node_that_comes_back_counts_again() {
    let node = NODE;
    let silence = [Event::Silent { node }, Event::Heartbeat { node }];
    assert_eq!(passes(&after(&silence)), [Some(true); 4]);
    let pause = [Event::Paused { node }, Event::Resumed { node }];
    assert_eq!(passes(&after(&pause)), [None; 4]);
}

#[test]
fn a_pod_has_to_start_again_after_its_node_has() {
    let mut events = vec![
        Event::powered_on(NodeId::worker(1), "abcdef"),
        Event::reached(NODE, Stage::Ready),
        pod("a"),
    ];
    assert_eq!(passes(&after(&events))[1..3], [Some(true), Some(false)]);
    events.push(pod("b"));
    assert_eq!(passes(&after(&events))[2], Some(true));
}

#[test]
fn stuck_at_ready_gives_a_ready_node_its_time_to_lapse() {
    let (alive, stuck) = (
        after(&[Event::Heartbeat { node: NODE }]),
        expect(Stage::Ready, None),
    );
    let early = Wait {
        now: at(40),
        ..late(&alive)
    };
    assert_eq!(early.stuck(&stuck), None);
    let miss = late(&alive).stuck(&stuck).unwrap().unwrap_err();
    assert!(miss.why.contains("is still ready"), "{miss:?}");
    assert_eq!(late(&after(&[])).stuck(&stuck), None);
}

#[test]
fn a_restored_node_that_is_paused_is_not_ready() {
    let mut timeline = Timeline::default();
    timeline.add(at(0), &Event::restored(NODE));
    let verdict = |timeline: &Timeline| wait(timeline, true).reach(&[NODE], Stage::Ready);
    assert_eq!(verdict(&timeline), Some(Ok(())));
    timeline.add(at(1), &Event::Paused { node: NODE });
    let miss = verdict(&timeline).unwrap().unwrap_err();
    assert_eq!(miss.why, "time is up, and worker-1 is paused");
}

/// A fast kubelet is refused twice before muster has heard that the token is back.
#[test]
fn refusals_that_crossed_a_change_end_no_wait() {
    let timeline = stuck_at(Stage::Authenticated, 2);
    let verdict = |settled| {
        let wait = Wait {
            settled,
            ..wait(&timeline, false)
        };
        wait.reach(&[NODE], Stage::Ready).map(|it| it.is_ok())
    };
    assert_eq!([None, Some(at(SETTLED))].map(verdict), [Some(false), None]);
}

#[test]
fn a_pool_has_its_whole_time_from_the_last_workers_turn_to_boot() {
    let (mut timeline, node) = (after(&[]), NodeId::worker(2));
    let has_failed = |timeline: &Timeline, now, within| {
        let wait = Wait {
            now: at(now),
            within: at(within),
            ..late(timeline)
        };
        matches!(wait.pool(&[(PoolCount::Ready, 2)].into()), Some(Err(_)))
    };
    assert!(has_failed(&timeline, 60, 60));
    timeline.add(at(40), &Event::Queued { node });
    assert!(!has_failed(&timeline, 100, 60));
    assert!(has_failed(&timeline, 100, 0), "`for` waits for nobody");
    timeline.add(at(100), &Event::powered_on(node, "abcdef"));
    assert!(!has_failed(&timeline, 159, 60));
    assert!(has_failed(&timeline, 160, 60));
}
