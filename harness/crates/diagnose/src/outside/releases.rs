//! A release that a bundle has saved, with no cluster to ask about its token.

use muster_core::{Cause, Finding, Stage, survey::SavedRelease};

use crate::{
    case::Explanation,
    evidence::{Source, evidence, shorten},
    remedy::Shell,
    rules::helm,
};

/// `None` unless it has failed while it waited for machines.
pub fn finding(name: &str, release: &SavedRelease) -> Option<Finding> {
    let mut failures = release.failures.iter();
    let (failure, pool) = failures.find_map(|it| Some((it, helm::awaited_pool(it)?)))?;
    let failure = evidence!(
        Source::Helm,
        "{name} failed: {}",
        shorten(&failure.replace('\n', "; "))
    );
    let hook = release.token_hook.as_ref();
    let (stage, explanation) =
        match hook.filter(|it| !it.started && it.events.iter().all(|it| it.starts_with("post-"))) {
            Some(hook) => {
                let unrun = evidence!(
                    Source::Helm,
                    "the token Job {} is a post hook, and has not run",
                    hook.name
                );
                let evidence = vec![unrun, failure, helm::cycle(pool, hook)];
                let remedy = format!("in the chart, {}", helm::MAKE_ORDINARY).into();
                (
                    Stage::Authenticated,
                    Explanation {
                        cause: Cause::HookDeadlock,
                        evidence,
                        remedy,
                        conclusive: false,
                    },
                )
            }
            None => (
                Stage::Registered,
                Explanation::of(Cause::ReleaseWaitsForNodes, vec![failure], false),
            ),
        };
    Some(explanation.into_finding(format!("a worker of {name}"), stage, Shell::default()))
}
