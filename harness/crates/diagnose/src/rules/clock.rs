//! A node has no time, or the wrong one.

use jiff::Timestamp;
use muster_core::{Cause, Stage};

use crate::{
    case::{Case, Explanation, shows},
    evidence::{Source, evidence, quote},
};

/// No run lasts so long, so a clock that is further than this from its start is wrong.
const A_DAY_S: f64 = 86_400.0;

pub fn unsynchronised(case: &Case) -> Option<Explanation> {
    if case.stage != Stage::TimeSynced {
        return None;
    }
    let query = case
        .log_errors()
        .find(|it| shows(it, Cause::TimeServerUnreachable))?;
    let evidence = vec![
        quote(query),
        evidence!(
            Source::Timeline,
            "{} tries have failed, and the kubelet waits for the time",
            query.seen.count
        ),
    ];
    Some(Explanation::of(
        Cause::TimeServerUnreachable,
        evidence,
        query.seen.twice_after(case.since.wait),
    ))
}

/// Go's error holds the node's own time, and the bound of the certificate that it is outside of.
pub fn skewed(case: &Case) -> Option<Explanation> {
    if case.stage != Stage::ApiReached {
        return None;
    }
    let read = |text: &str| {
        let (own, rest) = text
            .split_once("not yet valid: current time ")?
            .1
            .split_once(" is ")?;
        Some((own.parse::<Timestamp>().ok()?, rest.starts_with("before ")))
    };
    let errors = || case.log_errors().filter(|it| read(&it.text).is_some());
    let error = errors().min_by_key(|it| it.text.len())?;
    let (own, is_early) = read(&error.text)?;
    let off_s = own.as_second() as f64 - case.boot?.powered_on_unix_s;
    let off_s = Some(off_s).filter(|off| off.abs() > A_DAY_S);
    // A certificate may really have run out.
    if !is_early && off_s.is_none() {
        return None;
    }
    let measured = off_s.map(|off| {
        let side = if off < 0.0 { "behind" } else { "ahead of" };
        evidence!(
            Source::Timeline,
            "its clock is {:.0} days {side} the host's",
            off.abs() / A_DAY_S
        )
    });
    Some(Explanation {
        cause: Cause::ClockSkew,
        evidence: [quote(error)].into_iter().chain(measured).collect(),
        remedy: format!(
            "give {} and the control plane the same time server, then restart the one that was off",
            case.node
        )
        .into(),
        conclusive: errors().any(|it| it.seen.twice_after(case.since.wait)),
    })
}
