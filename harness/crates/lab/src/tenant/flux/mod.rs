//! Has Flux's helm-controller install and upgrade a release, through a HelmRelease.

mod artifact;

use std::time::Duration;

use anyhow::{Result, anyhow};
use artifact::Artifacts;
use async_trait::async_trait;
use kube::{api::DynamicObject, runtime::watcher::Config};
use muster_collect::{api::condition, watch::Watch};
use muster_core::{Accel, printable, units::format_duration};
use muster_scenario::{Chart, WaitStrategy};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    deployer::Deployer,
    helm::{Attempt, Installer, ReleaseFailed, Request, helm_limit},
};
use crate::{cluster::ClusterApi, context::LabContext};

const VERSION: &str = "helm.toolkit.fluxcd.io/v2";
const KIND: &str = "HelmRelease";

/// Cozystack's. Flux's own is five minutes.
const RETRY_INTERVAL: Duration = Duration::from_secs(30);

/// Gives the release's `postRenderers`.
type PostRenderers = fn(&Chart, Accel) -> Vec<Value>;

pub struct Flux {
    post_renderers: PostRenderers,
    artifacts: Artifacts,
}

impl Flux {
    pub fn new(post_renderers: PostRenderers) -> Flux {
        Flux {
            post_renderers,
            artifacts: Artifacts::default(),
        }
    }
}

#[async_trait]
impl Deployer for Flux {
    async fn deploy(
        &self,
        context: &LabContext,
        cluster: &ClusterApi,
        request: Request<'_>,
        retries: u8,
    ) -> Result<Attempt> {
        let (release, accel) = (request.release, context.setup.accel);
        let archive = Installer::at(context).pack(request).await?;
        let chart = self
            .artifacts
            .publish(&context.network, cluster, release, archive)
            .await?;
        let mark = jiff::Timestamp::now().to_string();
        let mut object = helm_release(request, retries, accel, &mark)?;
        object["spec"]["chartRef"] = chart;
        object["spec"]["postRenderers"] = (self.post_renderers)(request.chart, accel).into();
        cluster.apply(&object).await.map_err(|it| it.source)?;

        let own = Config::default().fields(&format!("metadata.name={}", release.name));
        let mut watch = Watch::new(cluster.namespaced(VERSION, KIND, &release.namespace), own);
        let mut last = "it has no status".to_owned();
        let end = async {
            loop {
                let Some(object) = watch.next().await.values().next() else {
                    continue;
                };
                if let Some(message) = condition(object, "Ready")["message"].as_str() {
                    last = printable(message);
                }
                if let Some(attempt) = ending(object, &mark, retries) {
                    return attempt;
                }
            }
        };
        // One more, as Flux first ends an attempt that it has begun.
        let limit = (helm_limit(request.timeout) + RETRY_INTERVAL) * (u32::from(retries) + 2);
        let ended = timeout(limit, end).await;
        ended.map_err(|_| anyhow!("Flux did not end within {}: {last}", format_duration(limit)))
    }
}

/// `mark` asks for an upgrade even if nothing has changed, as Helm's command makes one.
fn helm_release(request: Request, retries: u8, accel: Accel, mark: &str) -> Result<Value> {
    let millis = |duration: Duration| format!("{}ms", duration.as_millis().max(1));
    let mut action = json!({
        "disableWait": request.wait == WaitStrategy::HookOnly,
        "disableOpenAPIValidation": accel == Accel::Tcg,
    });
    if retries > 0 {
        action["strategy"] =
            json!({"name": "RetryOnFailure", "retryInterval": millis(RETRY_INTERVAL)});
    }
    let wait = match request.wait {
        WaitStrategy::Legacy => "legacy",
        WaitStrategy::Watcher | WaitStrategy::HookOnly => "poller",
    };
    Ok(json!({
        "apiVersion": VERSION,
        "kind": KIND,
        "metadata": {
            "name": request.release.name,
            "namespace": request.release.namespace,
            "annotations": {
                "reconcile.fluxcd.io/requestedAt": mark,
                "reconcile.fluxcd.io/forceAt": mark,
                "reconcile.fluxcd.io/resetAt": mark,
            },
        },
        "spec": {
            // Longer than any run, so that only a step makes it look at a deployed release.
            "interval": "720h",
            "timeout": millis(request.timeout),
            "waitStrategy": {"name": wait},
            "install": action,
            "upgrade": action,
            "values": request.merged_values()?,
        },
    }))
}

/// `None` until Flux has deployed the release that bears the mark, or failed at it often enough.
fn ending(object: &DynamicObject, mark: &str, retries: u8) -> Option<Attempt> {
    let (status, ready) = (&object.data["status"], condition(object, "Ready"));
    if status["lastHandledReconcileAt"] != mark
        || ready["observedGeneration"].as_i64() < object.metadata.generation
    {
        return None;
    }
    let is_spent = status["failures"].as_u64() > Some(retries.into())
        || condition(object, "Stalled")["status"] == "True";
    match ready["status"].as_str()? {
        "True" => Some(Ok(())),
        "False" if is_spent => Some(Err(ReleaseFailed::saying(ready["message"].as_str()?))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_marked_request_ends_and_only_once_its_retries_are_spent() {
        let end = |mark, generation, ready, failures| {
            let ready = json!({"type": "Ready", "status": ready, "message": "why", "observedGeneration": generation});
            let status = json!({"lastHandledReconcileAt": mark, "failures": failures, "conditions": [ready]});
            let object = json!({"metadata": {"generation": 2}, "status": status});
            let attempt = ending(&serde_json::from_value(object).unwrap(), "new", 1);
            attempt.map(|it| it.map_err(|failure| failure.to_string()))
        };
        assert_eq!(end("new", 2, "True", 0), Some(Ok(())));
        assert_eq!(end("old", 2, "True", 0), None);
        assert_eq!(end("new", 1, "True", 0), None);
        assert_eq!(end("new", 2, "False", 1), None);
        assert_eq!(end("new", 2, "Unknown", 2), None);
        assert_eq!(
            end("new", 2, "False", 2),
            Some(Err("Helm failed: why".into()))
        );
    }
}
