//! Made-up timelines, for what recordings cannot show.

mod blindness;
mod examined;
mod lookalikes;
mod recorded;

use super::*;
use crate::{
    observe::{Event, power_on},
    terms::Cluster,
};

const NODE: NodeId = NodeId::worker(1);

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
    add(0, power_on());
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
