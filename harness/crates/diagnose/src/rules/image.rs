//! A node cannot pull an image that its next stage needs. The error ends with the step that failed.

use muster_core::{Cause, Cluster, LogError, Role, Stage, fact::Holds};

use crate::{
    case::{Case, Explanation, known_error_of},
    evidence::{Evidence, Source, evidence, list, quote, quote_at_length},
};

pub fn not_pulled(case: &Case) -> Option<Explanation> {
    let mut evidence = need(case)?;
    let pulls = || {
        // Talos first asks for its installer while it is still taking up its network settings.
        let is_early = |it: &LogError| {
            case.stage == Stage::StorageReady && it.text.contains("network is unreachable")
        };
        let errors = case.lasting_log_errors().filter(move |it| !is_early(it));
        errors.filter_map(|it| Some((it, pull_failure(it)?)))
    };
    let (_, cause) = pulls().min_by_key(|(_, cause)| cause.is_symptom())?;
    let alike = || pulls().filter(|it| it.1 == cause).map(|it| it.0);
    evidence.push(quote(alike().min_by_key(|it| it.text.len())?));
    // The others can pass by themselves, and a pull is tried again.
    if cause != Cause::ImageNotFound {
        return Some(Explanation::of(cause, evidence, false));
    }
    if case.stage > Stage::StorageReady {
        let conclusive = alike().any(|it| it.seen.twice_after(case.since.wait));
        return Some(Explanation::of(cause, evidence, conclusive));
    }
    Some(Explanation {
        cause,
        evidence,
        remedy:
            "correct machine.install.image; an installer's tag is a Talos release, as in v1.12.11"
                .into(),
        // Talos prints it only once, however often it tries.
        conclusive: alike().any(|it| it.seen.last > case.since.change),
    })
}

/// The tenant's control plane and its token Job are pods of the release, on the control planes.
pub fn not_pulled_for_release(case: &Case) -> Option<Evidence> {
    let timeline = case.timeline;
    let release = timeline.release.as_ref()?;
    let is_tenants = case.boot.is_none_or(|boot| boot.cluster == Cluster::Tenant);
    let needs_pods =
        case.boot.is_none() || (Stage::ApiReached..=Stage::CsrIssued).contains(&case.stage);
    if case.node.role != Role::Worker || !is_tenants || !needs_pods {
        return None;
    }
    let own = format!("/{}-", release.state.name);
    timeline.control_planes().find_map(|node| {
        let failures = timeline
            .log_errors(node)
            .filter(|it| pull_failure(it).is_some());
        let of_release = failures.filter(|it| it.text.contains(&own));
        // A back-off names no reason.
        let telling = of_release.min_by_key(|it| pull_failure(it).map(Cause::is_symptom));
        let error = telling?;
        Some(Evidence {
            source: Source::LogOf(node, error.log.clone()),
            ..quote_at_length(error)
        })
    })
}

fn pull_failure(error: &LogError) -> Option<Cause> {
    Some(
        known_error_of(error)
            .filter(|it| it.holds == Holds::Image)?
            .cause,
    )
}

/// What shows that the stage waits for an image. `None` if it does not.
fn need(case: &Case) -> Option<Vec<Evidence>> {
    match case.stage {
        Stage::StorageReady if case.timeline.is_installing(case.node) => Some(Vec::new()),
        Stage::KubeletStarted => Some(Vec::new()),
        Stage::ApiReached if case.node.role == Role::ControlPlane => Some(Vec::new()),
        Stage::Ready => {
            let no_network = case.log_error("NetworkPluginNotReady")?;
            let pods = case
                .join_checks()?
                .state
                .unready_pods
                .as_ref()
                .filter(|it| !it.is_empty())?;
            let waiting = evidence!(
                case.cluster()?,
                "these pods could bring a CNI, and are not ready: {}",
                list(pods)
            );
            Some(vec![quote(no_network), waiting])
        }
        _ => None,
    }
}

/// Talos says nothing while it pulls the kubelet's image, however long that takes.
pub fn still_pulling(case: &Case) -> Option<[Evidence; 2]> {
    let step = case
        .log_errors()
        .find(|it| it.text.contains("service[kubelet](Preparing)"))?;
    let remark = evidence!(
        Source::Timeline,
        "that step pulls the kubelet's image, and has not ended"
    );
    (case.stage == Stage::KubeletStarted && step.text.contains("Running pre state"))
        .then(|| [quote(step), remark])
}
