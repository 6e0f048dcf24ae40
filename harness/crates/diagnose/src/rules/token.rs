//! A node presents a bootstrap token that its cluster does not hold. Why does it not?

use std::collections::BTreeSet;

use muster_core::{
    BootRecord, Cause, Cluster, Seen, Stage, Timeline,
    join_checks::Token,
    shell,
    state::{JobState, ReleaseStatus, TokenJob, TokenSource},
};

use super::{helm, token_job};
use crate::{
    case::{Explanation, Join},
    evidence::{Evidence, MANAGEMENT, Source, evidence, list, quote},
    remedy::{Remedy, Shell},
};

const KUBEADM_GROUP: &str = "system:bootstrappers:kubeadm:default-node-token";
const TALOS_GROUP: &str = "system:bootstrappers:nodes";

pub fn missing(join: &Join) -> Option<Explanation> {
    let (timeline, id) = (join.timeline, join.token_id);
    let held = timeline.tokens.get(&join.cluster);
    let is_lacking = match held {
        Some(held) if id.is_empty() => held.state.is_empty(),
        Some(held) => !held.state.contains(id),
        // A user may be allowed to get a Secret, and not to list them.
        None => join.checks?.token == Some(Token::Absent),
    };
    // Outside a lab there is no audit log, and the Secret's absence is the whole proof.
    let is_proven = is_lacking && (join.refusals().is_some() || join.lab.is_none());
    if join.stage != Stage::Authenticated || !is_proven {
        return None;
    }
    let mut evidence = absence(join, held.map(|it| &it.state));
    evidence.extend(refusals(join));
    let is_confirmed =
        (join.refusals().zip(held)).is_some_and(|(it, held)| it.twice_after(held.when.first));
    let is_fresh = is_confirmed && is_refused_afresh(join);
    // The chart can only be to blame for the token that it was to deliver.
    let is_the_charts = join.cluster == Cluster::Tenant && source(join).is_some();
    let root = || {
        token_job::killed(join)
            .or_else(|| helm::post_hook(join))
            .or_else(|| rotated(timeline))
    };
    let Some(root) = is_the_charts.then(root).flatten() else {
        evidence.extend(unfinished_jobs(timeline).filter(|_| is_the_charts));
        return Some(Explanation {
            cause: Cause::BootstrapTokenMissing,
            evidence,
            remedy: create(join),
            conclusive: is_fresh
                && !(is_the_charts && is_on_its_way(timeline))
                && !has_other_writer(timeline),
        });
    };
    evidence.extend(root.evidence);
    // A kubelet that has been refused for long rests half a minute between tries.
    let is_current = is_fresh || (is_confirmed && root.conclusive);
    let conclusive = is_current && !is_on_its_way(timeline) && !has_other_writer(timeline);
    let remedy = match join.lab {
        Some(_) => root.remedy,
        None => create(join).after(&format!(
            "{}; until then, ",
            root.remedy.words(Shell::default())
        )),
    };
    Some(Explanation {
        cause: root.cause,
        evidence,
        remedy,
        conclusive,
    })
}

fn absence(join: &Join, held: Option<&BTreeSet<String>>) -> Vec<Evidence> {
    let (id, cluster) = (join.token_id, join.source());
    if id.is_empty() {
        return vec![evidence!(
            cluster,
            "kube-system has no bootstrap token at all"
        )];
    }
    let others = match held {
        None => String::new(),
        Some(ids) if ids.is_empty() => ", and no other token".to_owned(),
        Some(ids) => format!(", only tokens with other ids ({})", list(ids)),
    };
    vec![
        presented(join),
        evidence!(
            cluster,
            "there is no Secret kube-system/bootstrap-token-{id}{others}"
        ),
    ]
}

pub fn presented(join: &Join) -> Evidence {
    let id = join.token_id;
    // Outside a lab, the node's own configuration may not have been seen.
    match source(join).filter(|_| join.lab.is_none()) {
        Some(it) => evidence!(
            MANAGEMENT,
            "Secret {} gives workers the bootstrap token with id {id}",
            it.secret
        ),
        None => evidence!(
            Source::NodeConfig,
            "the kubelet presents the bootstrap token with id {id}"
        ),
    }
}

/// Where workers get the node's token from, if the chart has it.
fn source<'a>(join: &Join<'a>) -> Option<&'a TokenSource> {
    let source = join.timeline.secrets.as_ref()?.token.as_ref();
    source.filter(|it| it.id == join.token_id)
}

/// As a lab's API server and kubelet tell them.
pub fn refusals(join: &Join) -> Vec<Evidence> {
    let Some(case) = join.lab else {
        return Vec::new();
    };
    let logged = ["certificate signing request", "system:anonymous"].into_iter();
    let logged = logged
        .filter_map(|phrase| case.log_error(phrase))
        .map(quote);
    case.boot
        .and_then(refusal)
        .into_iter()
        .chain(logged)
        .collect()
}

pub fn is_refused_afresh(join: &Join) -> bool {
    join.refusals()
        .is_some_and(|it| it.twice_after(join.since().wait))
}

/// Whether Helm or a Job is still at work on the cluster that the node joins.
pub fn may_be_fixed(join: &Join) -> bool {
    let timeline = join.timeline;
    let is_busy = timeline.active_jobs > 0 || is_on_its_way(timeline);
    has_other_writer(timeline) || (join.cluster == Cluster::Tenant && is_busy)
}

/// Whether Helm or a Job may yet write the token.
fn is_on_its_way(timeline: &Timeline) -> bool {
    let is_trying = |job: &TokenJob| {
        job.state == JobState::Active && !token_job::is_killed_again(timeline, job)
    };
    let release = timeline.release.as_ref().map(|seen| &seen.state);
    token_jobs(timeline).any(is_trying)
        || release.is_some_and(|release| {
            let is_unseen = |name| !timeline.token_jobs.contains_key(name);
            // A Job that was just made may not have been seen yet.
            release.status == ReleaseStatus::Pending || release.token_jobs.iter().any(is_unseen)
        })
}

/// Whether a Job outside the tenant's release is at work on a token, which may be any cluster's.
fn has_other_writer(timeline: &Timeline) -> bool {
    let own = token_jobs(timeline).filter(|job| job.state == JobState::Active);
    timeline.token_writers.values().sum::<usize>() > own.count()
}

fn rotated(timeline: &Timeline) -> Option<Explanation> {
    let changed = timeline.token_changed?;
    let source = timeline.secrets.as_ref()?.token.as_ref()?;
    let ran_before = |seen: &Seen<TokenJob>| {
        seen.state.state == JobState::Complete && seen.when.first <= changed
    };
    let mut evidence = vec![evidence!(
        MANAGEMENT,
        "the token in Secret {} was changed to that one",
        source.secret
    )];
    for seen in timeline.token_jobs.values() {
        if !ran_before(seen) {
            return None;
        }
        let job = &seen.state.name;
        evidence.push(evidence!(
            MANAGEMENT,
            "Job {job} had completed before that, and has not run again"
        ));
    }
    // Helm may have deleted a hook's Job on its success.
    let deployed = timeline
        .release
        .iter()
        .filter(|seen| seen.state.status == ReleaseStatus::Deployed && seen.when.first <= changed);
    let hooks = deployed.filter_map(|seen| seen.state.token_hook.as_ref());
    evidence.extend(hooks.filter(|hook| hook.started).map(|hook| {
        evidence!(
            Source::Helm,
            "the hook {} ran before that, and no upgrade has followed",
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
        )
        .into(),
        conclusive: false,
    })
}

fn token_jobs(timeline: &Timeline) -> impl Iterator<Item = &TokenJob> {
    timeline.token_jobs.values().map(|seen| &seen.state)
}

pub fn refusal(boot: &BootRecord) -> Option<Evidence> {
    let (request, _) = boot.refused.as_ref()?;
    Some(evidence!(
        Source::AuditLog(boot.cluster),
        "401 Unauthorized for {request}"
    ))
}

pub fn unfinished_jobs(timeline: &Timeline) -> impl Iterator<Item = Evidence> {
    let unfinished = token_jobs(timeline).filter(|job| job.state != JobState::Complete);
    unfinished.map(token_job::describe)
}

/// Makes the Secret for the node's token.
pub fn create(join: &Join) -> Remedy {
    let id = match join.token_id {
        "" => "\"${TOKEN%%.*}\"",
        id => &shell::sanitized(id),
    };
    // Any other cluster may be Talos's own, which grants the join to another group.
    let groups = match (join.cluster, join.lab) {
        (Cluster::Tenant, Some(_)) => KUBEADM_GROUP.to_owned(),
        _ => format!("{KUBEADM_GROUP},{TALOS_GROUP}"),
    };
    let arguments = format!(
        "-n kube-system create secret generic bootstrap-token-{id} \
         --type=bootstrap.kubernetes.io/token --from-literal=token-id={id} \
         --from-literal=token-secret=\"${{TOKEN#*.}}\" \
         --from-literal=usage-bootstrap-authentication=true \
         --from-literal=auth-extra-groups={groups}"
    );
    Remedy::kubectl_with_token(format!(", run against the {}", join.source()), arguments)
}
