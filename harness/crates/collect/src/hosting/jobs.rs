//! Tells the Jobs that write a bootstrap token from the others, and reads how they fare.

use std::collections::BTreeSet;

use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{ContainerStatus, Pod, PodSpec},
};
use kube::ResourceExt;
use muster_core::state::{Crashes, JobState, TokenJob};

use crate::watch::Objects;

pub const OWNER_LABEL: &str = "batch.kubernetes.io/controller-uid";

/// Whatever makes a token has to name its Secret's type.
const TOKEN_TYPE: &str = "bootstrap.kubernetes.io/token";

/// Helm marks all that it installs but hooks.
pub const RELEASE_ANNOTATION: &str = "meta.helm.sh/release-name";

/// A neighbour's Job cannot be blamed for this tenant's token.
pub fn is_foreign(job: &Job, release: &str) -> bool {
    let owner = job.annotations().get(RELEASE_ANNOTATION);
    owner.is_some_and(|owner| owner != release)
}

pub fn writes_token(job: &Job) -> bool {
    serde_json::to_string(&job.spec).is_ok_and(|spec| spec.contains(TOKEN_TYPE))
}

pub fn is_writing_token(job: &Job) -> bool {
    state(job) == JobState::Active && writes_token(job)
}

pub fn state(job: &Job) -> JobState {
    let holds = |kind: &str| {
        let mut conditions = job
            .status
            .iter()
            .flat_map(|it| it.conditions.iter().flatten());
        conditions.any(|condition| condition.type_ == kind && condition.status == "True")
    };
    match (holds("Complete"), holds("Failed")) {
        (true, _) => JobState::Complete,
        (_, true) => JobState::Failed,
        _ => JobState::Active,
    }
}

pub fn token_job(job: &Job, pods: &Objects<Pod>) -> Option<TokenJob> {
    let spec = pod_spec(job).filter(|_| writes_token(job))?;
    let own =
        (pods.values()).filter(|pod| pod.labels().get(OWNER_LABEL) == job.metadata.uid.as_ref());
    let containers = own.filter_map(|pod| pod.status.as_ref()?.container_statuses.as_ref());
    let mut limits = (spec.containers.iter())
        .filter_map(|it| it.resources.as_ref()?.limits.as_ref()?.get("memory"));
    Some(TokenJob {
        name: job.name_any(),
        state: state(job),
        memory_limit: limits.next().map(|limit| limit.0.clone()),
        crashes: containers
            .flatten()
            .filter_map(crashes)
            .max_by_key(|it| it.count),
    })
}

pub fn needed_secrets(job: &Job) -> BTreeSet<String> {
    let Some(spec) = pod_spec(job) else {
        return BTreeSet::new();
    };
    let mounted = spec
        .volumes
        .iter()
        .flatten()
        .filter_map(|it| it.secret.as_ref());
    let mounted = mounted.filter_map(|it| Some((it.secret_name.clone()?, it.optional)));
    let variables = spec
        .containers
        .iter()
        .flat_map(|it| it.env.iter().flatten());
    let read = variables.filter_map(|it| it.value_from.as_ref()?.secret_key_ref.as_ref());
    let all = mounted.chain(read.map(|it| (it.name.clone(), it.optional)));
    (all.filter_map(|(name, optional)| (optional != Some(true)).then_some(name))).collect()
}

fn pod_spec(job: &Job) -> Option<&PodSpec> {
    job.spec.as_ref()?.template.spec.as_ref()
}

fn crashes(container: &ContainerStatus) -> Option<Crashes> {
    let (now, before) = (container.state.as_ref()?, container.last_state.as_ref());
    let end = now
        .terminated
        .as_ref()
        .or(before.and_then(|it| it.terminated.as_ref()))?;
    // A crash counts as a restart only once the next attempt has begun.
    let count = u32::try_from(container.restart_count).ok()? + u32::from(now.running.is_none());
    (end.exit_code != 0).then(|| Crashes {
        count,
        reason: end.reason.clone().unwrap_or_default(),
        exit_code: end.exit_code,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_job_that_another_release_owns_is_foreign() {
        let foreign = |annotations| {
            let job = json!({"metadata": {"annotations": annotations}});
            is_foreign(&serde_json::from_value(job).unwrap(), "tenant")
        };
        assert!(foreign(json!({RELEASE_ANNOTATION: "neighbour"})));
        assert!(!foreign(json!({RELEASE_ANNOTATION: "tenant"})));
        assert!(!foreign(json!({"helm.sh/hook": "post-install"})));
    }
}
