//! Reads the status of a pool of workers.

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use kube::{ResourceExt, api::DynamicObject};
use muster_core::state::Pool;
use serde_json::Value;

use crate::{api::condition, watch::Watch};

/// The pool after each change, or `None` while there is none.
pub type States = BoxStream<'static, Option<Pool>>;

/// For a watch of one WorkerPool.
pub fn follow(watch: Watch<DynamicObject>) -> States {
    let next = |mut watch: Watch<DynamicObject>| async {
        let pool = watch.next().await.values().next().map(read);
        Some((pool, watch))
    };
    stream::unfold(watch, next).boxed()
}

/// A MachineDeployment has the fields that this reads under the same names, or not at all.
pub(super) fn read(pool: &DynamicObject) -> Pool {
    let status = &pool.data["status"];
    let count = |key| {
        status[key]
            .as_u64()
            .and_then(|n| n.try_into().ok())
            .unwrap_or(0)
    };
    let generation = status["observedGeneration"].as_i64().unwrap_or(-1);
    Pool {
        name: pool.name_any(),
        generation,
        is_behind: pool.metadata.generation > Some(generation),
        replicas: count("replicas"),
        ready: count("readyReplicas"),
        overdue: count("overdueReplicas"),
        replaced: count("replacedMachines"),
        remediation_stopped: remediation_stopped(pool),
        backoff: serde_json::from_value(status["scalerBackoff"].clone()).ok(),
        obstacle: None,
    }
}

pub(super) fn remediation_stopped(holder: &DynamicObject) -> Option<String> {
    words(unmet(holder, "RemediationAllowed")?)
}

/// The condition of this type, if it is false.
pub(super) fn unmet<'a>(object: &'a DynamicObject, kind: &str) -> Option<&'a Value> {
    Some(condition(object, kind)).filter(|it| it["status"] == "False")
}

pub(super) fn words(condition: &Value) -> Option<String> {
    Some(format!(
        "{}: {}",
        condition["reason"].as_str()?,
        condition["message"].as_str()?
    ))
}
