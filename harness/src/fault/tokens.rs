//! Takes a cluster's bootstrap tokens away, and puts them back.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams},
};

use crate::{lab::Lab, observe::cluster::TOKEN_SELECTOR, terms::Cluster};

/// Returns what it deleted.
pub async fn delete(lab: &Lab, cluster: Cluster) -> Result<Vec<Secret>> {
    let secrets = system_secrets(lab, cluster).await?;
    let tokens = secrets
        .list(&ListParams::default().fields(TOKEN_SELECTOR))
        .await?
        .items;
    for token in &tokens {
        secrets
            .delete(&token.name_any(), &DeleteParams::default())
            .await
            .context("cannot delete a token")?;
    }
    until_tokens(lab, cluster, BTreeSet::is_empty).await;
    Ok(tokens)
}

pub async fn restore(lab: &Lab, cluster: Cluster, tokens: Vec<Secret>) -> Result<()> {
    let secrets = system_secrets(lab, cluster).await?;
    for token in tokens {
        let name = token.name_any();
        let fresh = Secret {
            metadata: ObjectMeta {
                name: Some(name.clone()),
                ..ObjectMeta::default()
            },
            ..token
        };
        let restored = secrets
            .patch(
                &name,
                &PatchParams::apply("muster").force(),
                &Patch::Apply(fresh),
            )
            .await;
        restored.context("cannot put a token back")?;
        let id = name.trim_start_matches("bootstrap-token-");
        until_tokens(lab, cluster, |ids| ids.contains(id) || id == name).await;
    }
    Ok(())
}

async fn system_secrets(lab: &Lab, cluster: Cluster) -> Result<Api<Secret>> {
    Ok(Api::namespaced(
        lab.api(cluster).await?.client.clone(),
        "kube-system",
    ))
}

/// Waits for the lab's own watch to agree, so that the next step is not judged on old news.
async fn until_tokens(lab: &Lab, cluster: Cluster, condition: impl Fn(&BTreeSet<String>) -> bool) {
    lab.site
        .journal
        .until(|timeline| condition(&timeline.tokens.get(&cluster)?.state).then_some(()))
        .await;
}
