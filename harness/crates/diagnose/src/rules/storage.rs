//! A cluster's etcd cannot store what a node writes.

use muster_core::{Cause, LogError, Stage};

use crate::{
    case::{Case, Explanation, shows},
    evidence::{Source, evidence, quote},
};

/// How a kubelet tells of a request that was accepted, and not answered in time.
const TIMEOUTS: [&str; 4] = [
    "etcdserver: request timed out",
    "context deadline exceeded",
    "Client.Timeout exceeded",
    "Timeout: request did not complete",
];

pub fn over_quota(case: &Case) -> Option<Explanation> {
    let refusal = case
        .lasting_log_errors()
        .find(|it| shows(it, Cause::EtcdOutOfSpace))?;
    let conclusive = refusal.seen.twice_after(case.since.wait);
    (case.stage >= Stage::ApiReached)
        .then(|| Explanation::of(Cause::EtcdOutOfSpace, vec![quote(refusal)], conclusive))
}

/// Both clusters keep their data on the control planes' disks.
pub fn slow_disk(case: &Case) -> Option<Explanation> {
    let (plane, (write, seen)) = case.timeline.slow_disks.iter().next()?;
    let is_timeout = |it: &&LogError| TIMEOUTS.iter().any(|phrase| it.text.contains(phrase));
    let timeout = case.lasting_log_errors().find(is_timeout)?;
    let evidence = vec![
        quote(timeout),
        evidence!(
            Source::Vm,
            "a write to the disk of {plane}, which holds etcd, takes {:.1} s",
            write.as_secs_f64()
        ),
    ];
    // A request may still get through, so that the node moves on.
    (case.stage >= Stage::ApiReached && *seen >= case.boot?.last_advance())
        .then(|| Explanation::of(Cause::ControlPlaneDiskSlow, evidence, false))
}
