//! Applies, lists and deletes objects of any kind.

use std::time::Duration;

use anyhow::{Context, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, ResourceExt,
    api::{
        ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams,
        TypeMeta,
    },
    discovery::{self, Scope},
};
use muster_collect::{
    api::{plain, secret_text},
    watch::RETRY,
};
use muster_core::{Error, Result};
use muster_scenario::{Objects, SecretKey};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::ClusterApi;

/// How long a cluster gets to serve a new kind, or to give a new namespace its service account.
const CATCH_UP: Duration = Duration::from_secs(20);

const NO_KIND: &str = "the cluster has no kind";

impl ClusterApi {
    /// A server-side apply that takes over any field that it names.
    pub async fn apply(&self, manifest: &Value) -> Result<()> {
        let object: DynamicObject = serde_json::from_value(manifest.clone())?;
        let kind = object
            .types
            .as_ref()
            .context("the manifest lacks apiVersion or kind")?;
        let (namespace, name) = (object.namespace(), object.name_any());
        let parameters = PatchParams::apply("muster").force().validation_strict();
        let give_up = Instant::now() + CATCH_UP;
        loop {
            let applied = match self.api_for(kind, namespace.as_deref()).await {
                Ok(api) => api
                    .patch(&name, &parameters, &Patch::Apply(manifest))
                    .await
                    .map_err(plain),
                Err(error) => Err(error),
            };
            match applied {
                Ok(_) => return Ok(()),
                Err(error) if is_too_early(&error) && Instant::now() < give_up => {
                    sleep(RETRY).await
                }
                Err(error) => {
                    return Err(error.context(format!("cannot apply {} {name}", kind.kind)));
                }
            }
        }
    }

    /// Applies each document of one of muster's own manifests, whose refusal is no scenario's fault.
    pub async fn apply_all(&self, yaml: &str) -> anyhow::Result<()> {
        for manifest in serde_saphyr::from_multiple::<Value>(yaml)? {
            self.apply(&manifest).await.map_err(|error| error.source)?;
        }
        Ok(())
    }

    /// For a kind whose plural follows from its name. It asks the cluster nothing.
    pub fn namespaced(&self, api_version: &str, kind: &str, namespace: &str) -> Api<DynamicObject> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
        Api::namespaced_with(self.client.clone(), namespace, &resource)
    }

    /// Returns once the object is gone.
    pub async fn delete(&self, kind: &TypeMeta, namespace: Option<&str>, name: &str) -> Result<()> {
        let api = self.api_for(kind, namespace).await?;
        let doomed = api
            .delete(name, &DeleteParams::background())
            .await
            .map_err(plain);
        let doomed =
            doomed.map_err(|it| it.context(format!("cannot delete {} {name}", kind.kind)))?;
        let Some(uid) = doomed.left().and_then(|object| object.uid()) else {
            return Ok(());
        };
        while api
            .get_opt(name)
            .await?
            .is_some_and(|object| object.uid().as_ref() == Some(&uid))
        {
            sleep(RETRY).await;
        }
        Ok(())
    }

    /// Those that are selected, as they are now.
    pub async fn list(&self, which: &Objects) -> Result<Vec<DynamicObject>> {
        let kind = TypeMeta {
            api_version: which.api_version.clone(),
            kind: which.kind.clone(),
        };
        let api = self.api_for(&kind, which.namespace.as_deref()).await?;
        let found = match &which.name {
            Some(name) => api.get_opt(name).await.map(Vec::from_iter),
            None => {
                let selection = ListParams {
                    label_selector: which.selector.clone(),
                    ..ListParams::default()
                };
                api.list(&selection).await.map(|it| it.items)
            }
        };
        // The items of a list do not say what they are.
        let typed = |object| DynamicObject {
            types: Some(kind.clone()),
            ..object
        };
        Ok(found.map_err(plain)?.into_iter().map(typed).collect())
    }

    pub async fn secret_value(&self, namespace: &str, place: &SecretKey) -> Result<String> {
        let SecretKey { secret, key } = place;
        let secrets = Api::<Secret>::namespaced(self.client.clone(), namespace);
        let found = secrets.get(secret).await.map_err(plain)?;
        secret_text(&found, key).ok_or_else(|| {
            let keys = found
                .data
                .iter()
                .flatten()
                .map(|(key, _)| key.as_str())
                .collect::<Vec<_>>()
                .join(", ");
            Error::failed(anyhow!(
                "the Secret {secret} has no key {key}; its keys are [{keys}]"
            ))
        })
    }

    async fn api_for(
        &self,
        kind: &TypeMeta,
        namespace: Option<&str>,
    ) -> Result<Api<DynamicObject>> {
        let found = discovery::pinned_kind(&self.client, &GroupVersionKind::try_from(kind)?).await;
        let (resource, capabilities) = found.map_err(|it| {
            plain(it).context(format!("{NO_KIND} {} in {}", kind.kind, kind.api_version))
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

fn is_too_early(error: &Error) -> bool {
    let text = error.to_string();
    text.starts_with(NO_KIND) || text.contains(r#"serviceaccount "default" not found"#)
}
