//! Takes a cluster's bootstrap tokens away or corrupts them, and puts them back.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams},
};
use muster_collect::joins::TOKEN_SELECTOR;
use muster_core::{Cluster, Timeline};
use muster_scenario::TokenFault;
use serde_json::json;

use super::undo::Applied;
use crate::{lab::Lab, pki};

const EXPIRED_FOR: jiff::SignedDuration = jiff::SignedDuration::from_mins(15);
/// No cluster of a lab binds a role to it.
const UNBOUND_GROUP: &str = "system:bootstrappers:elsewhere";

pub async fn apply(lab: &Lab, cluster: Cluster, fault: TokenFault) -> muster_core::Result<Applied> {
    let tokens = list(lab, cluster).await?;
    let kept = tokens.clone();
    let applied = Applied::with_undo(async move |lab| {
        // Or a key that the fault added would stay.
        if fault != TokenFault::Missing {
            delete(lab, cluster, &kept).await?;
        }
        Ok(restore(lab, cluster, &kept).await?)
    });
    Ok(applied.finished_by(async move |lab| Ok(corrupt(lab, cluster, &tokens, fault).await?)))
}

async fn list(lab: &Lab, cluster: Cluster) -> Result<Vec<Secret>> {
    let tokens = ListParams::default().fields(TOKEN_SELECTOR);
    Ok(system_secrets(lab, cluster)
        .await?
        .list(&tokens)
        .await?
        .items)
}

async fn delete(lab: &Lab, cluster: Cluster, tokens: &[Secret]) -> Result<()> {
    let secrets = system_secrets(lab, cluster).await?;
    for token in tokens {
        let name = token.name_any();
        match secrets.delete(&name, &DeleteParams::default()).await {
            Err(kube::Error::Api(status)) if status.code == 404 => {}
            deleted => drop(deleted.context("cannot delete a token")?),
        }
        until_tokens(lab, cluster, |ids| {
            !ids.contains(name.trim_start_matches("bootstrap-token-"))
        })
        .await;
    }
    Ok(())
}

async fn corrupt(lab: &Lab, cluster: Cluster, tokens: &[Secret], fault: TokenFault) -> Result<()> {
    let (key, value) = match fault {
        TokenFault::Missing => return delete(lab, cluster, tokens).await,
        TokenFault::Expired => (
            "expiration",
            format!("{:.0}", jiff::Timestamp::now() - EXPIRED_FOR),
        ),
        TokenFault::WrongSecret => ("token-secret", pki::new_token()?.secret().to_owned()),
        TokenFault::WrongGroup => ("auth-extra-groups", UNBOUND_GROUP.to_owned()),
    };
    ensure!(
        !tokens.is_empty(),
        "the {cluster} cluster has no token to corrupt"
    );
    // The watch has to be there first: the cluster deletes an expired token at once.
    until_tokens(lab, cluster, |ids| !ids.is_empty()).await;
    let (secrets, patch) = (
        system_secrets(lab, cluster).await?,
        Patch::Merge(json!({"stringData": {key: value}})),
    );
    for token in tokens {
        let broken = secrets
            .patch(&token.name_any(), &PatchParams::default(), &patch)
            .await;
        let broken = broken.context("cannot change a token")?;
        ensure!(broken.data != token.data, "the token was like that already");
    }
    if fault == TokenFault::Expired {
        let has_expired =
            |seen: &Timeline| (!seen.expired_tokens.get(&cluster)?.is_empty()).then_some(());
        lab.context.journal.until(has_expired).await;
    }
    Ok(())
}

async fn restore(lab: &Lab, cluster: Cluster, tokens: &[Secret]) -> Result<()> {
    let secrets = system_secrets(lab, cluster).await?;
    for token in tokens {
        let name = token.name_any();
        let fresh = Secret {
            metadata: ObjectMeta {
                name: Some(name.clone()),
                ..ObjectMeta::default()
            },
            ..token.clone()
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
    lab.context
        .journal
        .until(|timeline| condition(&timeline.tokens.get(&cluster)?.state).then_some(()))
        .await;
}
