//! A node presents a bootstrap token that its cluster does not hold. Why does it not?

use super::{Case, Explanation, helm, list, quote};
use crate::{
    observe::{
        BootRecord, Seen, Timeline,
        state::{JobState, ReleaseStatus, TokenJob},
    },
    terms::{Cause, Cluster, Stage},
};

const KUBEADM_GROUP: &str = "system:bootstrappers:kubeadm:default-node-token";
const TALOS_GROUP: &str = "system:bootstrappers:nodes";

/// 128 and SIGKILL.
const KILLED: i32 = 137;

pub fn missing(case: &Case) -> Option<Explanation> {
    let (timeline, boot) = (case.timeline, case.boot?);
    let (cluster, id) = (boot.cluster, &boot.token_id);
    let held = timeline.tokens.get(&cluster)?;
    let (_, refusals) = boot.refused.as_ref()?;
    if case.stage != Stage::Authenticated || held.state.contains(id) {
        return None;
    }
    let others = match list(&held.state) {
        none if none.is_empty() => "and no other token".to_owned(),
        ids => format!("only tokens with other ids ({ids})"),
    };
    let mut evidence = vec![
        format!("node configuration: the kubelet presents the bootstrap token with id {id}"),
        format!("{cluster} cluster: there is no Secret kube-system/bootstrap-token-{id}, {others}"),
        refusal(boot)?,
    ];
    for phrase in ["certificate signing request", "system:anonymous"] {
        evidence.extend(case.complaint(phrase).map(quote));
    }
    let is_confirmed = refusals.twice_after(held.when.first);
    let is_fresh = is_confirmed && refusals.twice_after(case.since.wait);

    // The chart can only be to blame for the token that it was to deliver.
    let source = timeline.secrets.as_ref().and_then(|it| it.token.as_ref());
    let is_the_charts = cluster == Cluster::Tenant && source.is_some_and(|it| it.id == *id);
    let root = || {
        job_killed(case)
            .or_else(|| helm::post_hook(case))
            .or_else(|| rotated(case))
    };
    let Some(root) = is_the_charts.then(root).flatten() else {
        evidence.extend(unfinished_jobs(timeline).filter(|_| is_the_charts));
        return Some(Explanation {
            cause: Cause::BootstrapTokenMissing,
            evidence,
            remedy: create_token(cluster, id),
            conclusive: is_fresh && !(is_the_charts && is_on_its_way(timeline)),
        });
    };
    evidence.extend(root.evidence);
    // A kubelet that has been refused for long rests half a minute between tries.
    let is_current = is_fresh || (is_confirmed && root.conclusive);
    let conclusive = is_current && !is_on_its_way(timeline);
    Some(Explanation {
        evidence,
        conclusive,
        ..root
    })
}

/// Whether Helm or a Job may yet write the token.
fn is_on_its_way(timeline: &Timeline) -> bool {
    let is_trying =
        |job: &TokenJob| job.state == JobState::Active && !is_killed_again(timeline, job);
    let release = timeline.release.as_ref().map(|seen| &seen.state);
    token_jobs(timeline).any(is_trying)
        || release.is_some_and(|release| {
            let is_unseen = |name| !timeline.token_jobs.contains_key(name);
            // A Job that was just made may not have been seen yet.
            release.status == ReleaseStatus::Pending || release.token_jobs.iter().any(is_unseen)
        })
}

fn job_killed(case: &Case) -> Option<Explanation> {
    let timeline = case.timeline;
    let is_hit = |seen: &&Seen<TokenJob>| is_killed_again(timeline, &seen.state);
    let seen = timeline.token_jobs.values().find(is_hit)?;
    let (job, limit) = (&seen.state, seen.state.memory_limit.as_ref()?);
    let mut evidence = vec![
        describe(job),
        format!("management cluster: its memory limit is {limit}"),
    ];
    evidence.extend(kernel_kill(timeline));
    Some(Explanation {
        cause: Cause::TokenJobOom,
        evidence,
        remedy: format!(
            "raise the Job's memory limit: {} --set token.memoryLimit=512Mi",
            helm::upgrade(timeline)
        ),
        conclusive: seen.when.first > case.since.change,
    })
}

fn is_killed_again(timeline: &Timeline, job: &TokenJob) -> bool {
    let is_limited = job.state != JobState::Complete && job.memory_limit.is_some();
    (job.crashes.as_ref()).is_some_and(|crashes| {
        // The runtime can miss the kill of a container that ends at once.
        let is_oom = crashes.reason == "OOMKilled"
            || (crashes.exit_code == KILLED && kernel_kill(timeline).is_some());
        is_limited && is_oom && crashes.count >= 2
    })
}

fn kernel_kill(timeline: &Timeline) -> Option<String> {
    timeline.control_planes().find_map(|node| {
        let kill = timeline
            .complaints(node)
            .find(|it| it.text.contains("cgroup out of memory"))?;
        Some(format!("{node} {}", quote(kill)))
    })
}

fn rotated(case: &Case) -> Option<Explanation> {
    let timeline = case.timeline;
    let changed = timeline.token_changed?;
    let source = timeline.secrets.as_ref()?.token.as_ref()?;
    let ran_before = |seen: &Seen<TokenJob>| {
        seen.state.state == JobState::Complete && seen.when.first <= changed
    };
    let mut evidence = vec![format!(
        "management cluster: the token in Secret {} was changed to that one",
        source.secret
    )];
    for seen in timeline.token_jobs.values() {
        ran_before(seen).then_some(())?;
        evidence.push(format!(
            "management cluster: Job {} had completed before that, and has not run again",
            seen.state.name
        ));
    }
    // Helm may have deleted a hook's Job on its success.
    let deployed = timeline
        .release
        .iter()
        .filter(|seen| seen.state.status == ReleaseStatus::Deployed && seen.when.first <= changed);
    let hooks = deployed.filter_map(|seen| seen.state.token_hook.as_ref());
    evidence.extend(hooks.filter(|hook| hook.started).map(|hook| {
        format!(
            "Helm: the hook {} ran before that, and no upgrade has followed",
            hook.name
        )
    }));
    let held = timeline.tokens.get(&Cluster::Tenant)?;
    // Had the tenant's tokens changed since, the new one might have come and gone.
    (evidence.len() > 1 && held.when.first <= changed).then(|| Explanation {
        cause: Cause::BootstrapTokenRotated,
        evidence,
        remedy: format!(
            "an upgrade runs the Job for the new token: {}",
            helm::upgrade(timeline)
        ),
        conclusive: false,
    })
}

fn token_jobs(timeline: &Timeline) -> impl Iterator<Item = &TokenJob> {
    timeline.token_jobs.values().map(|seen| &seen.state)
}

pub fn refusal(boot: &BootRecord) -> Option<String> {
    let ((request, _), cluster) = (boot.refused.as_ref()?, boot.cluster);
    Some(format!(
        "{cluster} audit log: 401 Unauthorized for {request}"
    ))
}

pub fn unfinished_jobs(timeline: &Timeline) -> impl Iterator<Item = String> {
    let unfinished = token_jobs(timeline).filter(|job| job.state != JobState::Complete);
    unfinished.map(describe)
}

fn describe(job: &TokenJob) -> String {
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
    format!(
        "management cluster: the token Job {} {state}{}",
        job.name,
        crashes.unwrap_or_default()
    )
}

fn create_token(cluster: Cluster, id: &str) -> String {
    // A management cluster may be Talos's own, which grants the join to another group.
    let groups = match cluster {
        Cluster::Tenant => KUBEADM_GROUP.to_owned(),
        Cluster::Management => format!("{KUBEADM_GROUP},{TALOS_GROUP}"),
    };
    format!(
        "with the node's token in $TOKEN, run against the {cluster} cluster: \
         kubectl -n kube-system create secret generic bootstrap-token-{id} \
         --type=bootstrap.kubernetes.io/token --from-literal=token-id={id} \
         --from-literal=token-secret=\"${{TOKEN#*.}}\" \
         --from-literal=usage-bootstrap-authentication=true \
         --from-literal=auth-extra-groups={groups}"
    )
}
