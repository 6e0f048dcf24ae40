//! Verdicts on made-up timelines.

mod present;

use muster_core::{Cluster, Event};

use super::*;

const NODE: NodeId = NodeId::worker(1);

fn stuck_at(stage: Stage, refusals: u64) -> Timeline {
    let (node, cluster) = (NODE, Cluster::Tenant);
    let mut events = vec![
        Event::Tokens {
            expired: [].into(),
            cluster,
            ids: [].into(),
        },
        Event::powered_on(NodeId::worker(1), "abcdef"),
    ];
    events.extend(
        Stage::ALL
            .into_iter()
            .filter(|s| *s < stage)
            .map(|s| Event::reached(node, s)),
    );
    events.extend((0..refusals).map(|_| Event::Refused {
        node,
        cluster,
        request: "get /".into(),
    }));
    let mut timeline = Timeline::default();
    for (event, at) in events.iter().zip(1..) {
        timeline.add(Duration::from_secs(at), event);
    }
    timeline
}

fn expect(stage: Stage, cause: Option<Cause>) -> Stuck {
    let (nodes, shows) = (vec![NODE], Vec::new());
    Stuck {
        nodes,
        stage,
        cause,
        shows,
    }
}

fn wait(timeline: &Timeline, time_is_up: bool) -> Wait<'_> {
    Wait {
        timeline,
        since: Since::default(),
        settled: None,
        within: Duration::from_secs(60),
        now: Duration::from_secs(if time_is_up { 60 } else { 59 }),
    }
}

#[test]
fn reach_waits_for_the_clock_unless_the_cause_is_certain() {
    let slow = stuck_at(Stage::TimeSynced, 0);
    assert_eq!(
        wait(&slow, false).reach(&[NODE], Stage::Booted),
        Some(Ok(()))
    );
    assert_eq!(wait(&slow, false).reach(&[NODE], Stage::Ready), None);
    let late = wait(&slow, true)
        .reach(&[NODE], Stage::Ready)
        .unwrap()
        .unwrap_err()
        .why;
    assert!(
        late.contains("got to storage-ready and is stuck at time-synced"),
        "{late}"
    );
    let refused = stuck_at(Stage::Authenticated, 2);
    let early = wait(&refused, false)
        .reach(&[NODE], Stage::Ready)
        .unwrap()
        .unwrap_err()
        .why;
    assert!(early.contains("bootstrap-token-missing"), "{early}");
}

#[test]
fn a_node_that_waited_for_its_turn_gets_its_whole_time_and_no_more() {
    let (node, seconds) = (NODE, Duration::from_secs);
    let mut timeline = stuck_at(Stage::Authenticated, 2);
    let verdicts = |timeline: &Timeline, now| {
        let wait = Wait {
            now: seconds(now),
            ..wait(timeline, false)
        };
        let stuck = wait.stuck(&expect(Stage::Booted, None));
        [stuck, wait.reach(&[node], Stage::Booted)].map(|it| Some(it?.is_ok()))
    };
    timeline.add(seconds(20), &Event::Queued { node });
    assert_eq!(verdicts(&timeline, 500), [None, None]);
    timeline.add(
        seconds(500),
        &Event::powered_on(NodeId::worker(1), "abcdef"),
    );
    assert_eq!(verdicts(&timeline, 559), [None, None]);
    assert_eq!(verdicts(&timeline, 560), [Some(true), Some(false)]);
    timeline.add(seconds(540), &Event::Queued { node });
    timeline.add(
        seconds(550),
        &Event::powered_on(NodeId::worker(1), "abcdef"),
    );
    assert_eq!(verdicts(&timeline, 560), [Some(true), Some(false)]);
}

#[test]
fn stuck_needs_the_right_stage_and_the_right_cause() {
    let passes = |timeline: &Timeline, time_is_up, cause| {
        wait(timeline, time_is_up)
            .stuck(&expect(Stage::Authenticated, cause))
            .map(|verdict| verdict.is_ok())
    };
    let missing = Some(Cause::BootstrapTokenMissing);
    assert_eq!(
        passes(&stuck_at(Stage::Authenticated, 2), false, missing),
        Some(true)
    );
    assert_eq!(
        passes(
            &stuck_at(Stage::Authenticated, 2),
            false,
            Some(Cause::KernelPanic)
        ),
        Some(false)
    );
    assert_eq!(
        passes(&stuck_at(Stage::Authenticated, 0), false, None),
        None
    );
    assert_eq!(
        passes(&stuck_at(Stage::Authenticated, 0), true, None),
        Some(true)
    );
    assert_eq!(
        passes(&stuck_at(Stage::Authenticated, 0), true, missing),
        Some(false)
    );
    assert_eq!(
        passes(&stuck_at(Stage::TimeSynced, 0), true, None),
        Some(false)
    );
    assert_eq!(
        passes(&stuck_at(Stage::CsrIssued, 0), false, None),
        Some(false)
    );
}

#[test]
fn stuck_waits_for_the_phrases_that_it_is_to_show() {
    let timeline = stuck_at(Stage::Authenticated, 2);
    let passes = |phrase: &str, time_is_up| {
        let shows = vec!["401".to_owned(), phrase.to_owned()];
        let expected = Stuck {
            shows,
            ..expect(Stage::Authenticated, None)
        };
        Some(wait(&timeline, time_is_up).stuck(&expected)?.is_ok())
    };
    assert_eq!(passes("abcdef", false), Some(true));
    assert_eq!(
        [false, true].map(|up| passes("cycle", up)),
        [None, Some(false)]
    );
}

#[test]
fn only_a_node_that_still_advances_without_a_cause_may_blame_the_host() {
    let is_only_slow = |stage, refusals, last_advance| {
        let mut timeline = stuck_at(stage, refusals);
        timeline.add(
            Duration::from_secs(last_advance),
            &Event::reached(NODE, Stage::ApiReached),
        );
        let miss = wait(&timeline, true).reach(&[NODE], Stage::Ready);
        miss.unwrap().unwrap_err().is_only_slow
    };
    assert!(is_only_slow(Stage::ApiReached, 0, 50));
    assert!(!is_only_slow(Stage::ApiReached, 0, 20));
    assert!(!is_only_slow(Stage::ApiReached, 1, 50));
}

#[test]
fn between_goes_by_the_recorded_times_and_fails_as_soon_as_it_must() {
    let said = |timeline: &Timeline, stages, budget| {
        let verdict = wait(timeline, false).between(&[NODE], stages, Duration::from_secs(budget));
        verdict.map(|it| it.err().map(|miss| miss.why).unwrap_or_default())
    };
    // A stage a second, up to csr-created at 10 s. It is now 59 s.
    let timeline = stuck_at(Stage::CsrApproved, 0);
    let (early, open) = (
        [Stage::Booted, Stage::TimeSynced],
        [Stage::CsrCreated, Stage::CsrApproved],
    );
    assert_eq!(said(&timeline, early, 3).unwrap(), "");
    assert!(
        said(&timeline, early, 2)
            .unwrap()
            .contains("took 3.000 s from booted")
    );
    assert_eq!(said(&timeline, open, 50), None);
    assert!(
        said(&timeline, open, 48)
            .unwrap()
            .starts_with("49.0 s after csr-created, worker-1")
    );
    assert_eq!(said(&timeline, [Stage::CsrIssued, Stage::Ready], 1), None);

    let mut rebooted = stuck_at(Stage::CsrCreated, 0);
    rebooted.add(
        Duration::from_secs(20),
        &Event::reached(NODE, Stage::Registered),
    );
    assert!(
        said(&rebooted, open, 99)
            .unwrap()
            .contains("no time for csr-created")
    );
    assert!(
        said(&stuck_at(Stage::Authenticated, 2), open, 99)
            .unwrap()
            .contains("token-missing")
    );
}
