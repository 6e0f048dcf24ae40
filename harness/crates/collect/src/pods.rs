//! What a cluster's pods say of themselves, and of the programs that a join needs.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{ContainerState, ContainerStateTerminated, ContainerStatus, Pod},
    jiff,
};
use kube::{Api, Client, ResourceExt, api::ListParams};
use muster_core::{
    Cluster, Event, Result, printable,
    state::{Crash, PodStatus},
};

use crate::{Journal, api::plain, objects::pod_is_ready, watch::Watch};

pub const CONTROLLER_MANAGER: &str = "kube-controller-manager";

/// A program that crashed after longer than this had started well.
const LONGEST_START: jiff::SignedDuration = jiff::SignedDuration::from_mins(1);

/// Where a cluster runs its own control plane, and where it runs those of others.
pub const OWN: &str = "metadata.namespace=kube-system";
pub const HOSTED: &str = "metadata.namespace!=kube-system";

/// Never ends.
pub async fn follow(cluster: Cluster, client: Client, journal: &Journal) {
    let mut watch = Watch::unhurried(Api::<Pod>::all(client));
    let mut before = BTreeMap::<String, PodStatus>::new();
    loop {
        let found = watch.next().await.iter();
        let pods: BTreeMap<_, _> = found
            .map(|(name, pod)| (name.clone(), status_of(pod)))
            .collect();
        // Only its kubelet can have made it ready.
        let became_ready = pods.iter().filter(|(name, status)| {
            status.unready.is_none() && before.get(*name).is_some_and(|it| it.unready.is_some())
        });
        for node in became_ready.filter_map(|(_, status)| status.node) {
            journal.record(Event::Heartbeat { node });
        }
        before.clone_from(&pods);
        journal.record(Event::Pods { cluster, pods });
    }
}

fn status_of(pod: &Pod) -> PodStatus {
    let node = pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref());
    PodStatus {
        node: node.and_then(|name| name.parse().ok()),
        containers: (statuses(pod).filter_map(|it| it.container_id.clone())).collect(),
        unready: why_unready(pod),
    }
}

pub fn why_unready(pod: &Pod) -> Option<String> {
    if pod.metadata.deletion_timestamp.is_some() {
        return Some("is being deleted".to_owned());
    }
    if pod_is_ready(pod) {
        return None;
    }
    let status = pod.status.clone().unwrap_or_default();
    let first = (status.init_container_statuses.iter().flatten()).filter(|it| !it.ready);
    let waiting = first
        .chain(statuses(pod))
        .filter_map(|container| container.state.clone()?.waiting);
    let waiting = waiting.filter_map(|waiting| waiting.message.or(waiting.reason));
    let conditions = (status.conditions.iter().flatten()).filter_map(|it| it.message.clone());
    let phase = status.phase.clone().unwrap_or_default();
    Some(match waiting.chain(conditions).next() {
        Some(why) => format!("is {phase}: {}", printable(&why)),
        None => format!("is {phase}, and not ready"),
    })
}

/// One that has crashed, unless any pod there runs a controller manager or may yet.
pub async fn dead_controller_manager(client: &Client, place: &str) -> Result<Option<Crash>> {
    let there = ListParams::default().fields(place);
    let pods = Api::<Pod>::all(client.clone()).list(&there).await;
    Ok(dead_among(&pods.map_err(plain)?))
}

fn dead_among<'a>(pods: impl IntoIterator<Item = &'a Pod>) -> Option<Crash> {
    let has_one = |pod: &&Pod| statuses(pod).any(|it| it.name == CONTROLLER_MANAGER);
    let crashes = pods
        .into_iter()
        .filter(has_one)
        .map(|pod| crash_of(pod, CONTROLLER_MANAGER));
    crashes.collect::<Option<Vec<_>>>()?.pop()
}

pub fn crash_of(pod: &Pod, container: &str) -> Option<Crash> {
    let status = statuses(pod).find(|it| it.name == container)?;
    let (now, before) = (status.state.as_ref()?, status.last_state.as_ref());
    let end = (now.terminated.as_ref()).or(before.and_then(|it| it.terminated.as_ref()))?;
    // A status stays as it was until the kubelet has acted on a new image.
    let mut wanted = pod.spec.iter().flat_map(|spec| &spec.containers);
    // An image that the node has pulled from two registries may be given by either name.
    let is_same = |image: &String| image.rsplit('/').next() == status.image.rsplit('/').next();
    let is_outdated =
        wanted.any(|it| it.name == container && !it.image.as_ref().is_some_and(is_same));
    let is_repeated = status.restart_count >= 2 && !is_outdated;
    let is_starting = is_repeated && is_on_trial(now, end) == Some(true);
    ((now.running.is_none() || is_starting) && end.exit_code != 0).then(|| Crash {
        pod: full_name(pod),
        exit_code: end.exit_code,
        is_looping: is_repeated && !is_starting,
        is_starting,
    })
}

/// Whether a container has run for less than twice as long as it did before its last end. On a
/// slow node, a crash loop spends most of its time like that.
fn is_on_trial(now: &ContainerState, end: &ContainerStateTerminated) -> Option<bool> {
    let lasted = (end.finished_at.as_ref()?.0).duration_since(end.started_at.as_ref()?.0);
    let age = jiff::Timestamp::now().duration_since(now.running.as_ref()?.started_at.as_ref()?.0);
    Some(lasted <= LONGEST_START && !age.is_negative() && age < lasted * 2)
}

/// The pods of a node that need no pod network, as those that provide one must, and are not ready.
pub async fn unready_on_host_network(client: &Client, node: &str) -> Result<Vec<String>> {
    let on_node = ListParams::default().fields(&format!("spec.nodeName={node}"));
    let pods = Api::<Pod>::all(client.clone()).list(&on_node).await;
    let is_on_host = |pod: &Pod| {
        pod.spec
            .as_ref()
            .is_some_and(|it| it.host_network == Some(true))
    };
    let pods = pods.map_err(plain)?.into_iter();
    let unready = pods.filter(|pod| is_on_host(pod) && !pod_is_ready(pod));
    Ok(unready.map(|pod| full_name(&pod)).collect())
}

fn statuses(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    (pod.status.iter()).flat_map(|it| it.container_statuses.iter().flatten())
}

pub fn full_name(pod: &Pod) -> String {
    format!("{}/{}", pod.namespace().unwrap_or_default(), pod.name_any())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_controller_manager_is_dead_only_if_every_one_is() {
        let pod = |name: &str, state: Value| -> Pod {
            let before = json!({"terminated": {"exitCode": 2}});
            let status =
                json!({"name": name, "state": state, "lastState": before, "restartCount": 3});
            serde_json::from_value(json!({"status": {"containerStatuses": [status]}})).unwrap()
        };
        let waiting = pod(CONTROLLER_MANAGER, json!({"waiting": {}}));
        let running = pod(CONTROLLER_MANAGER, json!({"running": {}}));
        let other = pod("etcd", json!({"running": {}}));
        let exit_code = |pods: &[&Pod]| dead_among(pods.iter().copied()).map(|it| it.exit_code);
        assert_eq!(exit_code(&[&waiting, &other]), Some(2));
        assert_eq!(exit_code(&[&waiting, &running]), None);
        assert_eq!(exit_code(&[&other]), None);
    }

    #[test]
    fn a_container_that_keeps_crashing_counts_until_it_has_outlived_its_last_try() {
        let crash = |age: i64, lasted: i64, restarts: u8| {
            let ago = |seconds| jiff::Timestamp::now() - jiff::SignedDuration::from_secs(seconds);
            let end = json!({"exitCode": 1, "startedAt": ago(age + 20 + lasted), "finishedAt": ago(age + 20)});
            let status = json!({
                "name": "a", "restartCount": restarts,
                "state": {"running": {"startedAt": ago(age)}}, "lastState": {"terminated": end},
            });
            let pod = json!({"status": {"containerStatuses": [status]}});
            crash_of(&serde_json::from_value(pod).unwrap(), "a")
        };
        assert!(crash(20, 30, 2).is_some_and(|it| it.is_starting && !it.is_looping));
        for (age, lasted, restarts) in [(90, 30, 2), (20, 30, 1), (20, 3600, 2), (-600, 30, 2)] {
            assert!(crash(age, lasted, restarts).is_none(), "{age} {lasted}");
        }
    }

    #[test]
    fn a_crash_loop_ends_when_the_image_is_changed() {
        let is_looping = |image: &str| {
            let state = json!({"terminated": {"exitCode": 1}});
            let status = json!({"name": "a", "image": "bad", "state": state, "restartCount": 3});
            let spec = json!({"containers": [{"name": "a", "image": image}]});
            let pod = json!({"spec": spec, "status": {"containerStatuses": [status]}});
            crash_of(&serde_json::from_value(pod).unwrap(), "a")
                .unwrap()
                .is_looping
        };
        assert!(is_looping("bad") && !is_looping("good"));
        assert!(is_looping("registry.lab/bad"));
    }
}
