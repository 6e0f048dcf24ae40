//! Made-up timelines, for what recordings cannot show.

mod examined;
mod lookalikes;
mod pastes;
mod properties;
mod recorded;
mod signatures;

use std::{fs, path::Path, time::Duration};

use muster_core::{Cause, Cluster, Event, NodeId, Stage, Timeline, recording};

use crate::*;

const NODE: NodeId = NodeId::worker(1);

fn read_recording(evidence: &Path, hear: impl FnMut(Duration, Event)) -> anyhow::Result<()> {
    let text = fs::read(evidence.join(recording::FILE))?;
    recording::read(&text[..], evidence.display(), hear)
}

/// A worker that reached the tenant at 1 s and was refused at each of `refusals`.
fn refused(held: &[&str], refusals: &[u64]) -> Timeline {
    let (node, cluster) = (NODE, Cluster::Tenant);
    let mut timeline = Timeline::default();
    let mut add = |at, event| timeline.add(Duration::from_secs(at), &event);
    add(
        0,
        Event::Tokens {
            cluster,
            ids: held.iter().map(|id| (*id).to_owned()).collect(),
            expired: [].into(),
        },
    );
    add(0, Event::powered_on(NodeId::worker(1), "abcdef"));
    for stage in Stage::ALL
        .iter()
        .take_while(|stage| **stage < Stage::Authenticated)
    {
        add(1, Event::reached(node, *stage));
    }
    for at in refusals {
        add(
            *at,
            Event::Refused {
                node,
                cluster,
                request: "create /csr".into(),
            },
        );
    }
    timeline
}

fn verdict(timeline: &Timeline, since: u64) -> (Cause, bool) {
    let since = Since {
        change: Duration::from_secs(since),
        wait: Duration::from_secs(since),
    };
    (
        diagnose(timeline, NODE).unwrap().cause,
        is_conclusive(timeline, NODE, since),
    )
}

#[test]
fn a_missing_token_takes_two_fresh_refusals_to_be_conclusive() {
    let missing = Cause::BootstrapTokenMissing;
    assert_eq!(verdict(&refused(&["others"], &[2, 4]), 0), (missing, true));
    assert_eq!(verdict(&refused(&[], &[2]), 0), (missing, false));
    assert_eq!(verdict(&refused(&[], &[2, 4]), 3), (missing, false));
}

#[test]
fn a_token_job_of_any_release_holds_the_verdict_off() {
    let (mut timeline, cluster) = (refused(&[], &[2, 4]), Cluster::Management);
    for (count, is_conclusive) in [(1, false), (0, true)] {
        timeline.add(
            Duration::from_secs(5),
            &Event::TokenWriters { cluster, count },
        );
        assert_eq!(verdict(&timeline, 0).1, is_conclusive);
    }
}

#[test]
fn only_a_failure_of_etcd_after_its_bootstrap_is_quoted() {
    let mut timeline = refused(&["abcdef"], &[]);
    let mut is_quoted_after = |at, text: &str| {
        let line = Event::log_error(NODE, "console", format!("service[etcd]{text}"));
        timeline.add(Duration::from_secs(at), &line);
        let evidence = diagnose(&timeline, NODE).unwrap().evidence;
        evidence.iter().any(|line| line.contains("service[etcd]"))
    };
    assert!(is_quoted_after(2, "(Failed): Failed to run pre stage"));
    assert!(!is_quoted_after(3, "(Finished): Bootstrap requested"));
    assert!(is_quoted_after(4, "(Failed): Failed to run pre stage"));
}

#[test]
fn it_does_not_guess() {
    assert_eq!(
        verdict(&refused(&["abcdef"], &[2, 4]), 0),
        (Cause::Unknown, false)
    );
    assert_eq!(verdict(&refused(&[], &[]), 0), (Cause::Unknown, false));
}

#[test]
fn a_node_that_joined_after_all_yields_no_finding() {
    let mut timeline = refused(&[], &[2, 4]);
    timeline.add(Duration::from_secs(9), &Event::reached(NODE, Stage::Ready));
    assert!(diagnose(&timeline, NODE).is_none());
}
