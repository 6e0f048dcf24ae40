//! What a WorkerPool asks for. Its definition has checked the form of each field.

use std::time::Duration;

use kube::{ResourceExt, api::DynamicObject};
use muster_core::{NodeId, units::parse_duration};
use serde_json::Value;

use super::{
    REMOVED_ANNOTATION, RESTART_ANNOTATION,
    health::{HealthCheck, Limit},
    scaler::Settings,
};

#[derive(Default)]
pub struct Spec {
    pub generation: i64,
    pub replicas: u8,
    pub token_revision: String,
    pub removed: Vec<NodeId>,
    pub health_check: Option<HealthCheck>,
    pub scaler: Option<Settings>,
}

impl Spec {
    /// The workers that it should have, of the `most` that there can be. It shrinks from the end.
    pub fn members(&self, most: u8) -> Vec<NodeId> {
        let mut all: Vec<_> = (1..=most).map(NodeId::worker).collect();
        all.sort_by_key(|node| self.removed.iter().position(|it| it == node));
        all.truncate(self.replicas.into());
        all
    }
    pub fn of(pool: &DynamicObject) -> Spec {
        let spec = &pool.data["spec"];
        let scaler = |scaler: &Value| {
            Some(Settings {
                max_replicas: count(&scaler["maxReplicas"])?,
                provision_timeout: duration(&scaler["provisionTimeout"])?,
                started: pool.annotations().get(RESTART_ANNOTATION).cloned(),
            })
        };
        let removed = pool
            .annotations()
            .get(REMOVED_ANNOTATION)
            .into_iter()
            .flat_map(|it| it.split(','));
        Spec {
            removed: removed.flat_map(str::parse).collect(),
            generation: pool.metadata.generation.unwrap_or(0),
            replicas: count(&spec["replicas"]).unwrap_or(0),
            token_revision: spec["tokenRevision"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
            health_check: health_check(&spec["healthCheck"]),
            scaler: scaler(&spec["scaler"]),
        }
    }
}

fn health_check(check: &Value) -> Option<HealthCheck> {
    let limit = check["maxUnhealthy"].as_str()?;
    Some(HealthCheck {
        startup_timeout: duration(&check["startupTimeout"])?,
        max_unhealthy: match limit.strip_suffix('%') {
            Some(percent) => Limit::Percent(percent.parse().ok()?),
            None => Limit::Machines(limit.parse().ok()?),
        },
    })
}

fn count(value: &Value) -> Option<u8> {
    value.as_u64()?.try_into().ok()
}

/// As in Cluster API, a timeout of zero is none.
fn duration(value: &Value) -> Option<Duration> {
    parse_duration(value.as_str()?)
        .ok()
        .filter(|it| !it.is_zero())
}
