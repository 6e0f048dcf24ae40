//! What a cluster's answers prove, and what they do not.

use std::time::Duration;

use muster_core::{
    Cause, Event, NodeId, Permission, Stage, Timeline,
    join_checks::{Denial, JoinChecks, Token},
};

use super::{NODE, verdict};

/// One event a second follows the stages.
fn stuck_at(stage: Stage, events: &[&Event]) -> Timeline {
    let mut timeline = Timeline::default();
    timeline.add(
        Duration::ZERO,
        &Event::powered_on(NodeId::worker(1), "abcdef"),
    );
    for passed in Stage::ALL.into_iter().filter(|it| *it < stage) {
        timeline.add(Duration::ZERO, &Event::reached(NODE, passed));
    }
    for (event, at) in events.iter().zip(1..) {
        timeline.add(Duration::from_secs(at), event);
    }
    timeline
}

fn examined(join_checks: JoinChecks) -> Event {
    Event::Probed {
        node: NODE,
        join_checks,
    }
}

#[test]
#[rustfmt::skip]
fn a_failed_dial_is_blamed_on_the_way_only_while_the_api_server_answers() {
    let failed = |error: &str| Event::log_error(NODE, "kubelet", format!(r#"Get "https://a:6443/api/v1/nodes": {error}"#));
    let dial = |to| failed(&format!("dial tcp {to}:6443: connect: connection refused"));
    let (own, other, proxy) = (&dial("10.5.0.2"), &dial("10.5.0.9"), &dial("127.0.0.1"));
    let (lookup, stall) = (&failed("dial tcp: lookup a on 192.0.2.53:53: server misbehaving"), &failed("net/http: TLS handshake timeout"));
    let up = &examined(JoinChecks { advertised: Some(["10.5.0.2".to_owned()].into()), ..JoinChecks::default() });
    let down = &examined(JoinChecks::default());
    let cases: [(&[&Event], _); _] = [
        (&[up, own, own, up], (Cause::EndpointBlocked, true)),
        (&[up, own, up], (Cause::EndpointBlocked, false)),
        (&[up, other, other, up], (Cause::EndpointWrongAddress, true)),
        (&[up, stall, stall, up], (Cause::HandshakeStalls, false)),
        // It has just come up, or may just have gone down.
        (&[down, own, own, up, up], (Cause::Unknown, false)),
        (&[up, up, own, own], (Cause::Unknown, false)),
        (&[up, own, own, down], (Cause::Unknown, false)),
        (&[up, proxy, proxy, up], (Cause::Unknown, false)),
        (&[up, lookup, lookup, up], (Cause::DnsUnreachable, true)),
    ];
    for (n, (events, expected)) in cases.into_iter().enumerate() {
        assert_eq!(verdict(&stuck_at(Stage::ApiReached, events), 0), expected, "case {n}");
    }
}

#[test]
fn a_dial_that_timed_out_counts_from_when_it_began() {
    let up = &examined(JoinChecks {
        advertised: Some(["10.5.0.2".to_owned()].into()),
        ..JoinChecks::default()
    });
    for (dial, cause) in [
        ("dial tcp 10.5.0.2:6443", Cause::EndpointBlocked),
        ("dial tcp: lookup a", Cause::DnsUnreachable),
    ] {
        let text = format!(r#"Get "https://a:6443/api/v1/nodes": {dial}: i/o timeout"#);
        let failed = &Event::log_error(NODE, "kubelet", text);
        let after = |seconds| {
            let events = [vec![up; seconds], vec![failed, failed, up]].concat();
            verdict(&stuck_at(Stage::ApiReached, &events), 5)
        };
        // Both dials began before the wait, when the way may still have been closed.
        assert_eq!(after(10), (cause, false), "{dial}");
        assert_eq!(after(40), (cause, true), "{dial}");
    }
}

#[test]
fn missing_rbac_counts_at_its_own_stage_and_not_while_a_job_may_add_it() {
    let denied = &examined(JoinChecks {
        token: Some(Token::Valid([].into())),
        denial: Some(Denial {
            permission: Permission::Request,
            role: "role".into(),
            bound: [].into(),
        }),
        ..JoinChecks::default()
    });
    let (job, missing) = (&Event::ActiveJobs { count: 1 }, Cause::JoinRbacMissing);
    let at = |stage, events: &[&Event]| verdict(&stuck_at(stage, events), 0);
    assert_eq!(at(Stage::CsrCreated, &[denied, denied]), (missing, true));
    assert_eq!(at(Stage::CsrCreated, &[denied]), (missing, false));
    assert_eq!(
        at(Stage::CsrCreated, &[job, denied, denied]),
        (missing, false)
    );
    assert_eq!(
        at(Stage::CsrApproved, &[denied, denied]),
        (Cause::Unknown, false)
    );
}

#[test]
fn a_cni_is_missing_only_once_it_is_late_and_no_pod_is_bringing_one() {
    let cause = |pods: &[&str], until| {
        let unready_pods = Some(pods.iter().map(|it| (*it).to_owned()).collect());
        let mut timeline = stuck_at(
            Stage::Ready,
            &[&examined(JoinChecks {
                unready_pods,
                ..JoinChecks::default()
            })],
        );
        let error = Event::log_error(NODE, "kubelet", "NetworkPluginNotReady".to_owned());
        timeline.add(Duration::from_secs(until), &error);
        verdict(&timeline, 0).0
    };
    assert_eq!(cause(&[], 40), Cause::CniMissing);
    assert_eq!(cause(&[], 10), Cause::Unknown);
    assert_eq!(cause(&["kube-system/cilium"], 40), Cause::Unknown);
}
