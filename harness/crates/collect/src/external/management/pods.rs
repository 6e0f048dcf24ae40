//! The programs of a tenant's control plane that a join needs, and that no pod has ready.

use std::time::Duration;

use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{ContainerStatus, Pod},
};
use kube::{Api, Client, ResourceExt, api::ListParams};
use muster_core::survey::{Outage, Program};

use super::Tenant;
use crate::external::{Gaps, list::list, states::since};

const TENANT_LABEL: &str = "kamaji.clastix.io/name";

const CONTAINERS: [(&str, Program); 2] = [
    ("kube-apiserver", Program::ApiServer),
    ("kube-controller-manager", Program::ControllerManager),
];

/// A pod that is younger may just be starting.
const PATIENCE: Duration = Duration::from_secs(30);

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
        let evidence = without_pods(client, tenant, gaps).await;
        if evidence.is_empty() {
            gaps.absent(
                what,
                format!("no pod in {} has the label {own}", tenant.namespace),
            );
        }
        let outage = (!evidence.is_empty()).then_some(Outage {
            program: Program::ApiServer,
            evidence,
        });
        return outage.into_iter().collect();
    }
    let outage = |(binary, program): (&str, _)| {
        let evidence = pods.iter().filter(|pod| has_container(pod, binary));
        let evidence: Vec<_> = evidence
            .map(|pod| trouble(pod, binary))
            .collect::<Option<Vec<_>>>()?;
        (!evidence.is_empty()).then_some(Outage { program, evidence })
    };
    CONTAINERS.into_iter().filter_map(outage).collect()
}

/// What the Deployments of the tenant's API server say, if it has any.
async fn without_pods(client: &Client, tenant: &Tenant, gaps: &mut Gaps) -> Vec<String> {
    let all = list(
        Api::<Deployment>::namespaced(client.clone(), &tenant.namespace),
        ListParams::default(),
    );
    // A user who may not list them is still told that there is no pod.
    let all = gaps
        .try_check("the tenant's Deployments", all)
        .await
        .unwrap_or_default();
    let describe = |deployment: &Deployment| {
        let spec = deployment.spec.as_ref()?;
        let labels = spec.template.metadata.as_ref()?.labels.as_ref()?;
        let mut conditions = deployment
            .status
            .iter()
            .flat_map(|it| it.conditions.iter().flatten());
        let why = match spec.replicas {
            Some(0) => "is scaled to zero".to_owned(),
            _ => format!(
                "has no pod: {}",
                conditions
                    .find(|it| it.type_ == "ReplicaFailure")?
                    .message
                    .as_ref()?
            ),
        };
        (labels.get(TENANT_LABEL) == Some(&tenant.name)).then(|| {
            format!(
                "the Deployment {}/{} {why}",
                tenant.namespace,
                deployment.name_any()
            )
        })
    };
    all.iter().filter_map(describe).collect()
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
        _ if since(pod.creation_timestamp()) < PATIENCE => return None,
        Some(container) => state(container),
        None => {
            let mut conditions = status.conditions.iter().flatten();
            let reason = conditions.find_map(|it| it.message.as_deref());
            reason.unwrap_or("it has not been started").to_owned()
        }
    };
    Some(format!(
        "{binary} in the pod {}/{} is not ready: {why}",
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
