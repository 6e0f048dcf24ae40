//! A Job that was to write the bootstrap token, and is killed at its memory limit.

use muster_core::{
    Cause, Seen, Timeline,
    state::{JobState, TokenJob},
};

use super::helm;
use crate::{
    case::{Explanation, Join},
    evidence::{Evidence, MANAGEMENT, evidence, quote_of},
};

/// 128 and SIGKILL.
const KILLED: i32 = 137;

pub fn killed(join: &Join) -> Option<Explanation> {
    let timeline = join.timeline;
    let is_hit = |seen: &&Seen<TokenJob>| is_killed_again(timeline, &seen.state);
    let seen = timeline.token_jobs.values().find(is_hit)?;
    let (job, limit) = (&seen.state, seen.state.memory_limit.as_ref()?);
    let mut evidence = vec![
        describe(job),
        evidence!(MANAGEMENT, "its memory limit is {limit}"),
    ];
    evidence.extend(kernel_kill(timeline));
    Some(Explanation {
        cause: Cause::TokenJobOom,
        evidence,
        remedy: helm::advise(
            timeline,
            join.lab.is_some(),
            "raise the Job's memory limit",
            "token.memoryLimit=512Mi",
        ),
        conclusive: seen.when.first > join.since().change,
    })
}

pub fn is_killed_again(timeline: &Timeline, job: &TokenJob) -> bool {
    let is_limited = job.state != JobState::Complete && job.memory_limit.is_some();
    (job.crashes.as_ref()).is_some_and(|crashes| {
        // The runtime can miss the kill of a container that ends at once.
        let is_oom = crashes.reason == "OOMKilled"
            || (crashes.exit_code == KILLED && kernel_kill(timeline).is_some());
        is_limited && is_oom && crashes.count >= 2
    })
}

fn kernel_kill(timeline: &Timeline) -> Option<Evidence> {
    timeline.control_planes().find_map(|node| {
        let kill = timeline
            .log_errors(node)
            .find(|it| it.text.contains("cgroup out of memory"))?;
        Some(quote_of(node, kill))
    })
}

pub fn describe(job: &TokenJob) -> Evidence {
    let state = match job.state {
        JobState::Active => "has not finished",
        JobState::Complete => "has completed",
        JobState::Failed => "has failed",
    };
    let crashes = job.crashes.as_ref().map(|it| {
        format!(
            "; its container has ended {} times, last as {} (exit code {})",
            it.count, it.reason, it.exit_code
        )
    });
    evidence!(
        MANAGEMENT,
        "the token Job {} {state}{}",
        job.name,
        crashes.unwrap_or_default()
    )
}
