//! Applies and deletes objects of any kind.

use std::time::Duration;

use anyhow::{Context, Result};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, DynamicObject, GroupVersionKind, Patch, PatchParams, TypeMeta},
    discovery::{self, Scope},
};
use serde_json::Value;

use super::ClusterApi;

/// The API server works, and will not do what was asked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl ClusterApi {
    /// A server-side apply that takes over any field that it names.
    pub async fn apply(&self, manifest: &Value) -> Result<()> {
        let object: DynamicObject = serde_json::from_value(manifest.clone())?;
        let kind = object
            .types
            .as_ref()
            .context("the manifest lacks apiVersion or kind")?;
        let (api, name) = (
            self.api_for(kind, object.namespace().as_deref()).await?,
            object.name_any(),
        );
        let parameters = PatchParams::apply("muster").force().validation_strict();
        let applied = api.patch(&name, &parameters, &Patch::Apply(manifest)).await;
        applied
            .map(drop)
            .map_err(plain)
            .with_context(|| format!("cannot apply {} {name}", kind.kind))
    }

    /// Applies each document of a YAML text, in order.
    pub async fn apply_all(&self, yaml: &str) -> Result<()> {
        for manifest in serde_saphyr::from_multiple::<Value>(yaml)? {
            self.apply(&manifest).await?;
        }
        Ok(())
    }

    /// Returns once the object is gone.
    pub async fn delete(&self, kind: &TypeMeta, namespace: Option<&str>, name: &str) -> Result<()> {
        let api = self.api_for(kind, namespace).await?;
        let doomed = api
            .delete(name, &DeleteParams::background())
            .await
            .map_err(plain);
        let doomed = doomed.with_context(|| format!("cannot delete {} {name}", kind.kind))?;
        let Some(uid) = doomed.left().and_then(|object| object.uid()) else {
            return Ok(());
        };
        while api
            .get_opt(name)
            .await?
            .is_some_and(|object| object.uid().as_ref() == Some(&uid))
        {
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
        Ok(())
    }

    async fn api_for(
        &self,
        kind: &TypeMeta,
        namespace: Option<&str>,
    ) -> Result<Api<DynamicObject>> {
        let found = discovery::pinned_kind(&self.client, &GroupVersionKind::try_from(kind)?).await;
        let (resource, capabilities) = found.map_err(plain).with_context(|| {
            format!(
                "the cluster has no kind {} in {}",
                kind.kind, kind.api_version
            )
        })?;
        let client = self.client.clone();
        Ok(match capabilities.scope {
            Scope::Cluster => Api::all_with(client, &resource),
            Scope::Namespaced => {
                Api::namespaced_with(client, namespace.unwrap_or("default"), &resource)
            }
        })
    }
}

/// The API server's own sentence, without the structure around it.
pub fn plain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) if status.code < 500 => Refusal(status.message).into(),
        kube::Error::Api(status) => anyhow::anyhow!(status.message),
        kube::Error::Discovery(error) => Refusal(error.to_string()).into(),
        other => other.into(),
    }
}
