//! With no known cause: where the node stands, and the errors most likely to say why.

use crate::rules::image;
use std::cmp::Reverse;

use muster_core::{
    BootRecord, Cause, LogError, Stage,
    fact::{Holds, KnownError, Mark, Weight},
    state::ReleaseStatus,
};

use super::{endpoint, helm, token};
use crate::{
    case::{Case, Explanation, facts_of, known_error_of},
    evidence::{Evidence, Source, evidence, list, quote},
};

const QUOTED_LOG_ERRORS: usize = 4;

pub fn describe(case: &Case) -> Explanation {
    let (timeline, node) = (case.timeline, case.node);
    let mut evidence = match case.boot {
        None if timeline.is_restored(node) => Vec::new(),
        None => vec![evidence!(Source::Timeline, "{node} has no machine")],

        Some(boot) => position(case, boot),
    };
    if (case.boot.is_none() && !timeline.is_restored(node)) || case.stage == Stage::Authenticated {
        let release = timeline.release.iter().map(|seen| &seen.state);
        let failed = release.filter(|release| release.status == ReleaseStatus::Failed);
        evidence.extend(failed.map(helm::failure));
        evidence.extend(token::unfinished_jobs(timeline));
    }
    let unready = case
        .join_checks()
        .and_then(|it| it.state.unready_pods.as_ref());
    if let Some((pods, cluster)) = unready.filter(|it| !it.is_empty()).zip(case.cluster()) {
        evidence.push(evidence!(
            cluster,
            "these pods are not ready: {}",
            list(pods)
        ));
    }
    evidence.extend(image::still_pulling(case).into_iter().flatten());
    let failed_pull = timeline.failed_pulls.back();
    evidence.extend(
        failed_pull.map(|(image, cause)| evidence!(Source::Registry, "no {image}: {cause}")),
    );

    let telling = case
        .log_errors()
        .filter(|it| !is_beside_the_point(case, it) && !is_of_bootstrap(case, it));
    let mut log_errors: Vec<_> = telling.collect();
    // The sort is stable, so among equals the latest stay first.
    log_errors.sort_by_cached_key(|log_error| Reverse(weight(case, log_error)));
    evidence.extend(log_errors.into_iter().take(QUOTED_LOG_ERRORS).map(quote));
    Explanation {
        cause: Cause::Unknown,
        evidence,
        remedy: format!(
            "no known cause fits; the node's logs are in the evidence directory, under {node}"
        )
        .into(),
        conclusive: false,
    }
}

/// Healthy nodes print it too, or it is of a stage that a node without a kubelet has yet to come to.
fn is_beside_the_point(case: &Case, error: &LogError) -> bool {
    let is_premature = |it: KnownError| {
        it.patience.is_some() && matches!(it.holds, Holds::At(stage) if stage != case.stage)
    };
    let is_early = case.stage <= Stage::KubeletStarted;
    facts_of(error).has(Mark::Harmless)
        || (is_early && known_error_of(error).is_some_and(is_premature))
}

/// `talosctl bootstrap` stops etcd's first start, which then fails on every healthy control plane.
fn is_of_bootstrap(case: &Case, log_error: &LogError) -> bool {
    let request = case.log_error("service[etcd](Finished): Bootstrap requested");
    log_error.text.contains("service[etcd](")
        && request.is_some_and(|request| log_error.seen.last <= request.seen.last)
}

fn position(case: &Case, boot: &BootRecord) -> Vec<Evidence> {
    let mut lines = vec![
        match boot.stages.iter().max_by_key(|(stage, at)| (**at, **stage)) {
            Some((stage, at)) => evidence!(
                Source::Timeline,
                "last reached {stage}, at {:.1} s",
                at.as_secs_f64()
            ),
            None => evidence!(Source::Timeline, "no stage reached since power-on"),
        },
    ];
    if boot.restarts > 0 {
        lines.push(evidence!(
            Source::Timeline,
            "restart {} since power-on",
            boot.restarts
        ));
    }
    if !boot.stages.contains_key(&Stage::Authenticated) && !endpoint::is_cut_off(case) {
        lines.extend(token::refusal(boot));
    }
    lines
}

/// An error that ended when the node last moved on did not stop it.
fn weight(case: &Case, log_error: &LogError) -> (bool, bool, bool) {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| log_error.text.contains(phrase));
    let goes_on = (case.boot).is_some_and(|boot| log_error.seen.last >= boot.last_advance());
    let is_exit = |it: KnownError| it.weight != Weight::Retried && it.patience.is_none();
    // A program that has stopped outranks whatever others say of it.
    let has_stopped = known_error_of(log_error).is_some_and(is_exit)
        || says(&["exited with status", "going to restart forever", "(Failed)"]);
    (has_stopped, goes_on, says(topics(case.stage)))
}

/// What errors speak of that can keep a node from this stage.
fn topics(stage: Stage) -> &'static [&'static str] {
    match stage {
        Stage::Booted => &["memory", "initramfs"],
        Stage::Configured => &["config"],
        Stage::StorageReady => &["volume", "disk", "mount"],
        Stage::TimeSynced => &["time", "ntp"],
        Stage::KubeletStarted => &["kubelet", "image", "flag"],
        Stage::ApiReached => &[
            "dial tcp",
            "https://",
            "x509",
            "tls",
            "lookup",
            "etcd",
            "kube-apiserver",
        ],
        Stage::Authenticated | Stage::CsrCreated | Stage::CsrApproved | Stage::CsrIssued => {
            &["certificate", "kube-controller-manager"]
        }
        Stage::Registered => &["register"],
        Stage::Ready => &["not ready", "cni", "PLEG"],
    }
}
