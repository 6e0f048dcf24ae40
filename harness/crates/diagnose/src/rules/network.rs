//! A registered node has no network for pods.

use std::time::Duration;

use muster_core::{Cause, Stage};

use crate::{
    case::{Case, Explanation, Join, trouble_of},
    evidence::{evidence, quote},
    remedy::Remedy,
};

/// A healthy node's network is ready within a third of this, under emulation.
const NETWORK_TIME: Duration = Duration::from_secs(30);

pub fn not_ready(case: &Case) -> Option<Explanation> {
    let mut errors = case.lasting_log_errors();
    let error =
        errors.find(|it| trouble_of(it).is_some_and(|it| it.cause == Cause::CniNotReady))?;
    let mut explanation = no_cni(&case.join()?)?;
    explanation.evidence.insert(0, quote(error));
    (error.seen.last >= case.boot?.last_advance() + NETWORK_TIME).then_some(explanation)
}

/// For a node whose pod network is known not to be ready.
pub fn no_cni(join: &Join) -> Option<Explanation> {
    let is_awaited = !join.checks?.unready_pods.as_ref()?.is_empty();
    (join.stage == Stage::Ready && !is_awaited).then(|| Explanation {
        cause: Cause::CniMissing,
        evidence: vec![evidence!(
            join.source(),
            "no pod that could bring a CNI is starting on {}",
            join.name
        )],
        remedy: Remedy::kubectl("get daemonsets -A".into())
            .after("install a CNI; if one is installed, see that it has a pod for this node: "),
        // Whatever installs one may only be late.
        conclusive: false,
    })
}
