//! Takes away, in a cluster's RBAC, what one step of a join needs.

use anyhow::{Context, anyhow};
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule};
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, ObjectMeta, Patch, PatchParams, PostParams},
};
use muster_collect::{
    rbac::{self, Identity},
    watch::RETRY,
};
use muster_core::{Cluster, Permission, Result};
use serde_json::json;

use super::undo::Applied;
use crate::lab::Lab;

pub async fn apply(lab: &Lab, cluster: Cluster, permission: Permission) -> Result<Applied> {
    let grant = Grant::find(&lab.api(cluster).await?.client, permission).await?;
    let kept = grant.clone();
    let applied = Applied::with_undo(async move |lab| {
        kept.restore(&lab.api(cluster).await?.client, permission)
            .await
    });
    Ok(applied.finished_by(async move |lab| {
        grant
            .revoke(&lab.api(cluster).await?.client, permission)
            .await
    }))
}

/// What gives a permission.
#[derive(Clone)]
enum Grant {
    Bindings(Vec<ClusterRoleBinding>),
    /// Of the signer's role. Without its binding, the controller could not approve either.
    Rules(Vec<PolicyRule>),
}

impl Grant {
    async fn find(client: &Client, permission: Permission) -> Result<Grant> {
        let role = rbac::role(permission);
        if permission == Permission::Sign {
            let role = Api::<ClusterRole>::all(client.clone()).get(role).await?;
            return Ok(Grant::Rules(role.rules.unwrap_or_default()));
        }
        let bindings = rbac::bindings(client, permission).await?;
        if bindings.is_empty() {
            return Err(anyhow!("nothing is bound to {role} as it is").into());
        }
        Ok(Grant::Bindings(bindings))
    }

    /// Returns once the API server says no.
    async fn revoke(&self, client: &Client, permission: Permission) -> Result<()> {
        match self {
            Grant::Bindings(bindings) => {
                let api = Api::<ClusterRoleBinding>::all(client.clone());
                for binding in bindings {
                    let deleted = api
                        .delete(&binding.name_any(), &DeleteParams::default())
                        .await;
                    deleted.context("cannot delete a binding")?;
                }
            }
            Grant::Rules(rules) => {
                let others = rules
                    .iter()
                    .filter(|it| !it.verbs.contains(&"sign".to_owned()));
                set_signers_rules(client, others).await?
            }
        }
        self.until(client, permission, false).await
    }

    async fn restore(&self, client: &Client, permission: Permission) -> Result<()> {
        match self {
            Grant::Bindings(bindings) => {
                for binding in bindings {
                    recreate(client, binding).await?;
                }
            }
            Grant::Rules(rules) => set_signers_rules(client, rules.iter()).await?,
        }
        self.until(client, permission, true).await
    }

    async fn until(&self, client: &Client, permission: Permission, is_allowed: bool) -> Result<()> {
        let holder = match self {
            Grant::Bindings(bindings) => Identity::of_token("", &rbac::groups(bindings)),
            Grant::Rules(_) => Identity::signer(),
        };
        while holder.may(client, permission).await? != is_allowed {
            tokio::time::sleep(RETRY).await;
        }
        Ok(())
    }
}

async fn set_signers_rules(
    client: &Client,
    rules: impl Iterator<Item = &PolicyRule>,
) -> Result<()> {
    let patch = Patch::Merge(json!({"rules": rules.collect::<Vec<_>>()}));
    let roles = Api::<ClusterRole>::all(client.clone());
    let changed = roles
        .patch(
            rbac::role(Permission::Sign),
            &PatchParams::default(),
            &patch,
        )
        .await;
    changed.context("cannot change the signer's role")?;
    Ok(())
}

async fn recreate(client: &Client, binding: &ClusterRoleBinding) -> Result<()> {
    let metadata = ObjectMeta {
        name: binding.metadata.name.clone(),
        ..ObjectMeta::default()
    };
    let fresh = ClusterRoleBinding {
        metadata,
        ..binding.clone()
    };
    match Api::all(client.clone())
        .create(&PostParams::default(), &fresh)
        .await
    {
        // Talos, a Job or a step has put it back.
        Err(kube::Error::Api(status)) if status.code == 409 => Ok(()),
        created => Ok(created.map(drop).context("cannot put a binding back")?),
    }
}
