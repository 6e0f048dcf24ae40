//! Reads a MachineDeployment of Cluster API, with its Machines and its health check, as a pool.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind},
    runtime::watcher::Config,
};
use muster_core::state::Pool;

use super::pool::{self, States, unmet, words};
use crate::watch::{Objects, Watch};

pub const DEPLOYMENT_LABEL: &str = "cluster.x-k8s.io/deployment-name";

/// One of Cluster API's own kinds.
pub fn api(client: &Client, namespace: &str, kind: &str) -> Api<DynamicObject> {
    let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("cluster.x-k8s.io", "v1beta1", kind));
    Api::namespaced_with(client.clone(), namespace, &kind)
}

/// The health check has the MachineDeployment's name.
pub fn follow(client: &Client, namespace: &str, name: &str) -> States {
    let named = Config::default().fields(&format!("metadata.name={name}"));
    let own = Config::default().labels(&format!("{DEPLOYMENT_LABEL}={name}"));
    let kinds = [
        ("MachineDeployment", named.clone()),
        ("MachineHealthCheck", named),
        ("Machine", own),
    ];
    let changes = kinds
        .into_iter()
        .enumerate()
        .map(|(place, (kind, config))| {
            let watch = Watch::new(api(client, namespace, kind), config);
            let next = move |mut watch: Watch<DynamicObject>| async move {
                Some(((place, watch.next().await.clone()), watch))
            };
            stream::unfold(watch, next).boxed()
        });
    let (mut latest, mut reader) = ([None, None, None], Reader::default());
    let states = stream::select_all(changes).filter_map(move |(place, objects)| {
        latest[place] = Some(objects);
        std::future::ready(match &latest {
            [Some(deployments), Some(checks), Some(machines)] => {
                let check = checks.values().next();
                Some(
                    deployments
                        .values()
                        .next()
                        .map(|it| reader.read(it, check, machines)),
                )
            }
            _ => None,
        })
    });
    states.boxed()
}

/// At one look, which shows no replacements.
pub fn read(
    deployment: &DynamicObject,
    check: Option<&DynamicObject>,
    machines: &Objects<DynamicObject>,
) -> Pool {
    Reader::default().read(deployment, check, machines)
}

/// Cluster API keeps no count of the Machines that it has replaced.
#[derive(Default)]
struct Reader {
    /// Those that its health check has asked to have replaced.
    condemned: BTreeSet<String>,
}

impl Reader {
    fn read(
        &mut self,
        deployment: &DynamicObject,
        check: Option<&DynamicObject>,
        machines: &Objects<DynamicObject>,
    ) -> Pool {
        let condemned = machines
            .iter()
            .filter(|(_, it)| unmet(it, "OwnerRemediated").is_some());
        self.condemned
            .extend(condemned.map(|(name, _)| name.clone()));
        let is_overdue = |machine: &&DynamicObject| {
            unmet(machine, "HealthCheckSucceeded")
                .is_some_and(|it| it["reason"] == "NodeStartupTimeout")
        };
        let counts = pool::read(deployment);
        let obstacle =
            blocked_scale_up(deployment).or_else(|| machines.values().find_map(failed_provider));
        let is_growing =
            deployment.data["spec"]["replicas"].as_u64() > Some(counts.replicas.into());
        Pool {
            is_behind: counts.is_behind || (is_growing && obstacle.is_none()),
            overdue: machines.values().filter(is_overdue).count() as u32,
            replaced: self
                .condemned
                .iter()
                .filter(|it| !machines.contains_key(*it))
                .count() as u32,
            remediation_stopped: check.and_then(pool::remediation_stopped),
            obstacle,
            ..counts
        }
    }
}

fn blocked_scale_up(deployment: &DynamicObject) -> Option<String> {
    let conditions = deployment.data["status"]["v1beta2"]["conditions"].as_array()?;
    let message = conditions.iter().find(|it| it["type"] == "ScalingUp")?["message"].as_str()?;
    message
        .contains("is blocked")
        .then(|| format!("MachineDeployment {}: {message}", deployment.name_any()))
}

/// A provider that is only waiting gives its condition the severity Info.
fn failed_provider(machine: &DynamicObject) -> Option<String> {
    let mut conditions = ["BootstrapReady", "InfrastructureReady"]
        .into_iter()
        .filter_map(|kind| unmet(machine, kind));
    let failure = conditions.find(|it| it["severity"] == "Error")?;
    Some(format!(
        "Machine {}: {}",
        machine.name_any(),
        words(failure)?
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn object(name: &str, data: Value) -> DynamicObject {
        let mut object = data;
        object["metadata"] = json!({"name": name, "generation": 1});
        serde_json::from_value(object).unwrap()
    }

    fn deployment(message: &str) -> DynamicObject {
        let scaling = json!({"conditions": [{"type": "ScalingUp", "message": message}]});
        object(
            "md",
            json!({"spec": {"replicas": 2}, "status": {"observedGeneration": 1, "replicas": 1, "v1beta2": scaling}}),
        )
    }

    /// One Machine, whose conditions of these types, reasons and severities are false.
    fn machine(conditions: &[[&str; 3]]) -> Objects<DynamicObject> {
        let condition = |[kind, reason, severity]: &[&str; 3]| json!({"type": kind, "status": "False", "reason": reason, "severity": severity, "message": "why"});
        let conditions: Vec<_> = conditions.iter().map(condition).collect();
        [(
            "m".into(),
            object("m", json!({"status": {"conditions": conditions}})),
        )]
        .into()
    }

    #[test]
    fn a_late_machine_is_replaced_only_once_it_was_condemned_and_has_gone() {
        let (late, condemned) = (
            ["HealthCheckSucceeded", "NodeStartupTimeout", "Warning"],
            ["OwnerRemediated", "WaitingForRemediation", "Warning"],
        );
        let mut reader = Reader::default();
        let counts = [
            machine(&[late]),
            Objects::new(),
            machine(&[late, condemned]),
            Objects::new(),
        ]
        .map(|machines| {
            let pool = reader.read(&deployment(""), None, &machines);
            (pool.overdue, pool.replaced)
        });
        assert_eq!(counts, [(1, 0), (0, 0), (1, 0), (0, 1)]);
    }

    #[test]
    fn a_pool_that_is_short_of_machines_is_behind_unless_something_blocks_it() {
        let read = |message, severity| {
            let machines = machine(&[["BootstrapReady", "Failed", severity]]);
            let pool = Reader::default().read(&deployment(message), None, &machines);
            (pool.is_behind, pool.obstacle.unwrap_or_default())
        };
        assert_eq!(
            read("Scaling up from 1 to 2 replicas", "Info"),
            (true, String::new())
        );
        assert_eq!(read("", "Error"), (false, "Machine m: Failed: why".into()));
        assert_eq!(
            read("it is blocked", "Info"),
            (false, "MachineDeployment md: it is blocked".into())
        );
    }
}
