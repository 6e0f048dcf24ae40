//! A node presents a bootstrap token that its cluster does not hold. Why does it not?

use std::collections::BTreeSet;

use muster_core::{
    BootRecord, Cause, Cluster, Seen, Stage, Timeline, WITH_TOKEN,
    join_checks::Token,
    shell,
    state::{JobState, ReleaseStatus, TokenJob},
};

use crate::{Case, Explanation, helm, list, quote, token_job};

const KUBEADM_GROUP: &str = "system:bootstrappers:kubeadm:default-node-token";
const TALOS_GROUP: &str = "system:bootstrappers:nodes";

pub fn missing(case: &Case) -> Option<Explanation> {
    let (timeline, boot) = (case.timeline, case.boot?);
    let (cluster, id) = (boot.cluster, &boot.token_id);
    let held = timeline.tokens.get(&cluster);
    let refused = boot.refused.as_ref().map(|(_, refusals)| refusals);
    let is_lacking = match (held, &timeline.external_name) {
        (Some(held), _) if id.is_empty() => held.state.is_empty(),
        (Some(held), _) => !held.state.contains(id),
        // A user may be allowed to get a Secret, and not to list them.
        (None, Some(_)) => case.join_checks()?.state.token == Some(Token::Absent),
        (None, None) => false,
    };
    // Outside a lab there is no audit log, and the Secret's absence is the whole proof.
    let is_proven = is_lacking && (refused.is_some() || timeline.external_name.is_some());
    if case.stage != Stage::Authenticated || !is_proven {
        return None;
    }
    let mut evidence = absence(case, held.map(|it| &it.state))?;
    evidence.extend(refusals(case));
    let is_confirmed =
        (refused.zip(held)).is_some_and(|(it, held)| it.twice_after(held.when.first));
    let is_fresh = is_confirmed && is_refused_afresh(case);

    // The chart can only be to blame for the token that it was to deliver.
    let source = timeline.secrets.as_ref().and_then(|it| it.token.as_ref());
    let is_the_charts = cluster == Cluster::Tenant && source.is_some_and(|it| it.id == *id);
    let root = || {
        token_job::killed(case)
            .or_else(|| helm::post_hook(case))
            .or_else(|| rotated(case))
    };
    let Some(root) = is_the_charts.then(root).flatten() else {
        evidence.extend(unfinished_jobs(timeline).filter(|_| is_the_charts));
        return Some(Explanation {
            cause: Cause::BootstrapTokenMissing,
            evidence,
            remedy: create(case)?,
            conclusive: is_fresh
                && !(is_the_charts && is_on_its_way(timeline))
                && !has_other_writer(timeline),
        });
    };
    evidence.extend(root.evidence);
    // A kubelet that has been refused for long rests half a minute between tries.
    let is_current = is_fresh || (is_confirmed && root.conclusive);
    let conclusive = is_current && !is_on_its_way(timeline) && !has_other_writer(timeline);
    let remedy = match timeline.external_name {
        Some(_) => format!("{}; until then, {}", root.remedy, create(case)?),
        None => root.remedy,
    };
    Some(Explanation {
        cause: root.cause,
        evidence,
        remedy,
        conclusive,
    })
}

fn absence(case: &Case, held: Option<&BTreeSet<String>>) -> Option<Vec<String>> {
    let (id, cluster) = (&case.boot?.token_id, case.cluster()?);
    if id.is_empty() {
        return Some(vec![format!(
            "{cluster}: kube-system has no bootstrap token at all"
        )]);
    }
    let others = match held {
        None => String::new(),
        Some(ids) if ids.is_empty() => ", and no other token".to_owned(),
        Some(ids) => format!(", only tokens with other ids ({})", list(ids)),
    };
    let mut evidence = presented(case)?;
    evidence.push(format!(
        "{cluster}: there is no Secret kube-system/bootstrap-token-{id}{others}"
    ));
    Some(evidence)
}

pub fn presented(case: &Case) -> Option<Vec<String>> {
    let id = &case.boot?.token_id;
    let source = case
        .timeline
        .secrets
        .as_ref()
        .and_then(|it| it.token.as_ref());
    // Outside a lab, the node's own configuration may not have been seen.
    let source = source.filter(|it| it.id == *id && case.timeline.external_name.is_some());
    Some(vec![match source {
        Some(it) => format!(
            "management cluster: Secret {} gives workers the bootstrap token with id {id}",
            it.secret
        ),
        None => {
            format!("node configuration: the kubelet presents the bootstrap token with id {id}")
        }
    }])
}

/// As the API server and the kubelet tell them.
pub fn refusals(case: &Case) -> Vec<String> {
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

pub fn is_refused_afresh(case: &Case) -> bool {
    let refused = case.boot.and_then(|boot| boot.refused.as_ref());
    refused.is_some_and(|(_, refusals)| refusals.twice_after(case.since.wait))
}

/// Whether Helm or a Job may yet write the token.
pub fn is_on_its_way(timeline: &Timeline) -> bool {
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
pub fn has_other_writer(timeline: &Timeline) -> bool {
    let own = token_jobs(timeline).filter(|job| job.state == JobState::Active);
    timeline.token_writers.values().sum::<usize>() > own.count()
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
        if !ran_before(seen) {
            return None;
        }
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
    unfinished.map(token_job::describe)
}

/// The command that makes the Secret for the node's token.
pub fn create(case: &Case) -> Option<String> {
    let (boot, cluster) = (case.boot?, case.cluster()?);
    let id = match boot.token_id.as_str() {
        "" => "\"${TOKEN%%.*}\"",
        id => &shell::defused(id),
    };
    // Any other cluster may be Talos's own, which grants the join to another group.
    let groups = match (boot.cluster, &case.timeline.external_name) {
        (Cluster::Tenant, None) => KUBEADM_GROUP.to_owned(),
        _ => format!("{KUBEADM_GROUP},{TALOS_GROUP}"),
    };
    Some(format!(
        "{WITH_TOKEN}, run against the {cluster}: \
         kubectl -n kube-system create secret generic bootstrap-token-{id} \
         --type=bootstrap.kubernetes.io/token --from-literal=token-id={id} \
         --from-literal=token-secret=\"${{TOKEN#*.}}\" \
         --from-literal=usage-bootstrap-authentication=true \
         --from-literal=auth-extra-groups={groups}"
    ))
}
