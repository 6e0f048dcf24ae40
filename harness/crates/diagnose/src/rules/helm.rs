//! Releases in which the hook that writes the bootstrap token cannot run.

use std::time::Duration;

use muster_core::{
    Cause, Role, Seen, Timeline, shell,
    state::{Hook, Release, ReleaseStatus},
};

use crate::{
    case::{Case, Explanation, Join},
    evidence::{Evidence, MANAGEMENT, Source, evidence, list, quote_of, shorten},
    remedy::Remedy,
};

/// The kinds that are ready only once their machines have Nodes.
const POOLS: [&str; 4] = [
    "WorkerPool",
    "MachineDeployment",
    "MachineSet",
    "MachinePool",
];

pub const MAKE_ORDINARY: &str =
    "make the token Job an ordinary resource, without its helm.sh/hook annotation";

/// For a node that is known to lack its token.
pub fn post_hook(join: &Join) -> Option<Explanation> {
    let timeline = join.timeline;
    let (seen, hook) = failed_release(timeline, "post-")?;
    if hook.started || timeline.token_jobs.contains_key(&hook.name) {
        return None;
    }
    let mut evidence = vec![
        evidence!(
            Source::Helm,
            "the token Job {} is a {} hook; it has not run, and no such Job exists",
            hook.name,
            list(&hook.events)
        ),
        failure(&seen.state),
    ];
    let awaited = awaited_pool(&seen.state.description);
    evidence.extend(awaited.map(|pool| cycle(pool, hook)));
    Some(Explanation {
        cause: awaited.map_or(Cause::HookNeverReached, |_| Cause::HookDeadlock),
        evidence,
        remedy: make_ordinary(timeline, join.lab.is_some()),
        conclusive: has_failed_since(seen, join.since().change),
    })
}

/// Nothing of the release exists then, so neither does a machine for the worker.
pub fn pre_hook(case: &Case) -> Option<Explanation> {
    let timeline = case.timeline;
    let (seen, hook) = failed_release(timeline, "pre-")?;
    let existing = &timeline.secrets.as_ref()?.names;
    let own = hook.needs.intersection(&seen.state.secrets);
    let lacking: Vec<_> = own.filter(|name| !existing.contains(*name)).collect();
    if case.boot.is_some() || case.node.role != Role::Worker || !hook.started || lacking.is_empty()
    {
        return None;
    }
    let failed_mount = timeline.control_planes().find_map(|node| {
        let names_one = |text: &str| {
            text.contains("not found") && lacking.iter().any(|name| text.contains(*name))
        };
        let log_error = timeline.log_errors(node).find(|it| names_one(&it.text))?;
        Some(quote_of(node, log_error))
    });
    let lacking = list(lacking);
    let mut evidence = vec![
        evidence!(Source::Timeline, "{} has no machine", case.node),
        failure(&seen.state),
        evidence!(
            Source::Helm,
            "the token Job {} is a {} hook",
            hook.name,
            list(&hook.events)
        ),
        evidence!(
            MANAGEMENT,
            "its pod needs Secrets that do not exist: {lacking}"
        ),
    ];
    evidence.extend(failed_mount);
    evidence.push(evidence!(
        Source::Cycle,
        "Helm waits for the hook {} -> the hook needs those Secrets \
         -> the release makes them, and the tenant, after the hook",
        hook.name
    ));
    Some(Explanation {
        cause: Cause::PreHookDeadlock,
        evidence,
        remedy: make_ordinary(timeline, true),
        conclusive: has_failed_since(seen, case.since.change),
    })
}

pub fn cycle(pool: &str, hook: &Hook) -> Evidence {
    evidence!(
        Source::Cycle,
        "Helm waits for the pool {pool} -> the pool waits for Nodes -> they need the token \
         -> the hook {} writes it -> the hook runs after Helm's wait",
        hook.name
    )
}

pub fn failure(release: &Release) -> Evidence {
    let streak = match release.failures {
        0 | 1 => String::new(),
        failures => format!(" ({failures} failures in a row)"),
    };
    let words = shorten(&release.description.replace('\n', "; "));
    evidence!(
        Source::Helm,
        "revision {} of {} failed{streak}: {words}",
        release.revision.saturating_sub(is_retrying(release).into()),
        release.name
    )
}

pub fn upgrade(timeline: &Timeline) -> String {
    let name = timeline
        .release
        .as_ref()
        .map(|seen| shell::sanitized(&seen.state.name));
    let name = name.as_deref().unwrap_or("\"$RELEASE\"");
    format!("helm upgrade {name} \"$CHART\" --reuse-values")
}

pub fn advise(timeline: &Timeline, is_lab: bool, change: &str, setting: &str) -> Remedy {
    let is_other_chart = timeline
        .release
        .as_ref()
        .is_some_and(|seen| seen.state.is_other_chart);
    if is_lab && !is_other_chart {
        format!("{change}: {} --set {setting}", upgrade(timeline)).into()
    } else {
        format!("in the chart, {change}").into()
    }
}

fn make_ordinary(timeline: &Timeline, is_lab: bool) -> Remedy {
    advise(timeline, is_lab, MAKE_ORDINARY, "token.job=ordinary")
}

/// Helm and Flux each name what they waited for in vain, mostly as `KIND/NAMESPACE/NAME`.
pub fn awaited_pool(description: &str) -> Option<&str> {
    let ends = [" not ready", " status: 'InProgress'"].into_iter();
    let mut ends = ends.flat_map(|words| description.match_indices(words));
    let by_path = ends.find_map(|(end, _)| {
        let object = description[..end].rsplit([' ', '[', '\n']).next()?;
        let (kind, rest) = object.split_once('/')?;
        POOLS.contains(&kind).then_some(rest.rsplit('/').next()?)
    });
    // As Helm 4.0.0 to 4.1.0 put it.
    let mut by_fields = description.split("resource not ready, name: ").skip(1);
    by_path.or(by_fields.find_map(|fields| {
        let (name, rest) = fields.split_once(", kind: ")?;
        POOLS.contains(&rest.split(',').next()?).then_some(name)
    }))
}

fn failed_release<'a>(timeline: &'a Timeline, side: &str) -> Option<(&'a Seen<Release>, &'a Hook)> {
    let seen = timeline.release.as_ref()?;
    let hook = seen.state.token_hook.as_ref()?;
    let is_on_that_side = hook.events.iter().all(|event| event.starts_with(side));
    let has_failed = seen.state.status == ReleaseStatus::Failed || is_retrying(&seen.state);
    (has_failed && is_on_that_side).then_some((seen, hook))
}

fn is_retrying(release: &Release) -> bool {
    release.status == ReleaseStatus::Pending && release.failures > 0
}

/// A retry may yet succeed.
fn has_failed_since(seen: &Seen<Release>, change: Duration) -> bool {
    seen.state.status == ReleaseStatus::Failed && seen.when.first > change
}

#[cfg(test)]
mod tests {
    use super::awaited_pool;

    #[test]
    #[rustfmt::skip]
    fn only_a_wait_for_machines_is_a_wait_for_nodes() {
        for (description, pool) in [
            ("failed: resource WorkerPool/a/b not ready. status: InProgress, message: 0 of 1", Some("b")),
            ("timeout waiting for: [MachineDeployment/a/md0 status: 'InProgress']", Some("md0")),
            ("waiting for: [Deployment/a/b status: 'InProgress', MachinePool/a/c status: 'InProgress']", Some("c")),
            ("waiting for: [Deployment/a/b status: 'InProgress', MachinePool/a/c status: 'NotFound']", None),
            ("resource not ready, name: a, kind: HelmRelease, status: InProgress\nresource not ready, name: b, kind: MachineDeployment, status: InProgress", Some("b")),
            ("resource not ready, name: a, kind: HelmRelease, status: InProgress", None),
            ("cannot patch MachineDeployment/a/md0", None),
        ] {
            assert_eq!(awaited_pool(description), pool, "{description}");
        }
    }
}
