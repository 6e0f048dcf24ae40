//! The programs of a tenant's control plane that a join needs, and that no pod has ready.

use std::ops::RangeInclusive;

use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::{Api, Client, ResourceExt, api::ListParams};
use muster_core::Stage;

use super::Tenant;
use crate::external::{
    Gaps,
    cluster::{PATIENCE_S, age_s, list},
};

const TENANT_LABEL: &str = "kamaji.clastix.io/name";
const NEEDED_FOR: [(&str, RangeInclusive<Stage>); 2] = [
    ("kube-apiserver", Stage::ApiReached..=Stage::ApiReached),
    (
        "kube-controller-manager",
        Stage::CsrApproved..=Stage::CsrIssued,
    ),
];

pub struct Outage {
    pub stops: RangeInclusive<Stage>,
    /// A line for each pod.
    pub evidence: Vec<String>,
}

/// The earliest stage first.
pub async fn outages(client: &Client, tenant: &Tenant, gaps: &mut Gaps) -> Vec<Outage> {
    let what = "the tenant's control plane";
    let own = format!("{TENANT_LABEL}={}", tenant.name);
    let pods = Api::<Pod>::namespaced(client.clone(), &tenant.namespace);
    let pods = list(pods, ListParams::default().labels(&own));
    let Some(pods) = gaps.check(what, pods).await else {
        return Vec::new();
    };
    if pods.is_empty() {
        let namespace = &tenant.namespace;
        gaps.absent(what, format!("no pod in {namespace} has the label {own}"));
    }
    let outage = |(binary, stops): (&str, _)| {
        let evidence = pods.iter().filter(|pod| has_container(pod, binary));
        let evidence: Vec<_> = evidence
            .map(|pod| trouble(pod, binary))
            .collect::<Option<Vec<_>>>()?;
        (!evidence.is_empty()).then_some(Outage { stops, evidence })
    };
    NEEDED_FOR.into_iter().filter_map(outage).collect()
}

fn has_container(pod: &Pod, name: &str) -> bool {
    let mut containers = pod.spec.iter().flat_map(|spec| &spec.containers);
    containers.any(|it| it.name == name)
}

/// `None` if the program is ready, or may just be starting.
fn trouble(pod: &Pod, binary: &str) -> Option<String> {
    let status = pod.status.as_ref()?;
    let mut containers = status.container_statuses.iter().flatten();
    let why = match containers.find(|it| it.name == binary) {
        Some(container) if container.ready => return None,
        Some(container) if container.restart_count > 0 => state(container),
        _ if age_s(pod) < PATIENCE_S => return None,
        Some(container) => state(container),
        None => {
            let mut conditions = status.conditions.iter().flatten();
            let reason = conditions.find_map(|it| it.message.as_deref());
            reason.unwrap_or("it has not been started").to_owned()
        }
    };
    Some(format!(
        "management cluster: {binary} in the pod {}/{} is not ready: {why}",
        pod.namespace().unwrap_or_default(),
        pod.name_any()
    ))
}

/// Without its last words, which could be anything that it logged.
fn state(container: &ContainerStatus) -> String {
    let now = container.state.as_ref();
    let waiting = now.and_then(|it| it.waiting.as_ref()?.reason.clone());
    let mut states = now.into_iter().chain(&container.last_state);
    let end = states.find_map(|it| it.terminated.as_ref()).map(|end| {
        format!(
            "it last ended as {} (exit code {}), and has been restarted {} times",
            end.reason.as_deref().unwrap_or("Error"),
            end.exit_code,
            container.restart_count
        )
    });
    let words: Vec<_> = waiting.into_iter().chain(end).collect();
    if words.is_empty() {
        "it runs, and fails its probe".to_owned()
    } else {
        words.join("; ")
    }
}
