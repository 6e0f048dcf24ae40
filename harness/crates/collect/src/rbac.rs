//! Asks an API server what it would allow a joining node. A review is answered, and never stored.

use std::collections::BTreeSet;

use k8s_openapi::api::{
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
    rbac::v1::ClusterRoleBinding,
};
use kube::{
    Api, Client,
    api::{ListParams, PostParams},
};
use muster_core::{Permission, Result};

use crate::api::plain;

pub const KUBELET_SIGNER: &str = "kubernetes.io/kube-apiserver-client-kubelet";

pub struct Identity {
    user: String,
    groups: Vec<String>,
}

impl Identity {
    /// Whom the API server takes the bearer of a bootstrap token for.
    pub fn of_token(id: &str, extra_groups: &BTreeSet<String>) -> Identity {
        let always = ["system:bootstrappers", "system:authenticated"].map(str::to_owned);
        Identity {
            user: format!("system:bootstrap:{id}"),
            groups: extra_groups.iter().cloned().chain(always).collect(),
        }
    }

    pub fn signer() -> Identity {
        Identity {
            user: "system:serviceaccount:kube-system:certificate-controller".to_owned(),
            groups: Vec::new(),
        }
    }

    /// `Approve` is the review by which the controller manager approves this one's own CSR.
    pub async fn may(&self, client: &Client, permission: Permission) -> Result<bool> {
        let requests = "certificatesigningrequests";
        let (verb, resource, subresource, name) = match permission {
            Permission::Request => ("create", requests, None, None),
            Permission::Approve => ("create", requests, Some("nodeclient"), None),
            Permission::Sign => ("sign", "signers", None, Some(KUBELET_SIGNER)),
        };
        let spec = SubjectAccessReviewSpec {
            user: Some(self.user.clone()),
            groups: Some(self.groups.clone()),
            resource_attributes: Some(ResourceAttributes {
                group: Some("certificates.k8s.io".to_owned()),
                verb: Some(verb.to_owned()),
                resource: Some(resource.to_owned()),
                subresource: subresource.map(str::to_owned),
                name: name.map(str::to_owned),
                ..ResourceAttributes::default()
            }),
            ..SubjectAccessReviewSpec::default()
        };
        let review = SubjectAccessReview {
            spec,
            ..SubjectAccessReview::default()
        };
        let answer = Api::all(client.clone())
            .create(&PostParams::default(), &review)
            .await;
        Ok(answer
            .map_err(plain)?
            .status
            .is_some_and(|status| status.allowed))
    }
}

/// The ClusterRole that Kubernetes ships for it.
pub fn role(permission: Permission) -> &'static str {
    match permission {
        Permission::Request => "system:node-bootstrapper",
        Permission::Approve => "system:certificates.k8s.io:certificatesigningrequests:nodeclient",
        Permission::Sign => "system:controller:certificate-controller",
    }
}

pub async fn bindings(client: &Client, permission: Permission) -> Result<Vec<ClusterRoleBinding>> {
    let all = Api::<ClusterRoleBinding>::all(client.clone())
        .list(&ListParams::default())
        .await;
    let all = all.map_err(plain)?.into_iter();
    Ok(all
        .filter(|it| it.role_ref.name == role(permission))
        .collect())
}

/// Those of their subjects that a bootstrap token can be in.
pub fn groups(bindings: &[ClusterRoleBinding]) -> BTreeSet<String> {
    let subjects = bindings.iter().flat_map(|it| it.subjects.iter().flatten());
    let groups =
        subjects.filter(|it| it.kind == "Group" && it.name.starts_with("system:bootstrappers:"));
    groups.map(|it| it.name.clone()).collect()
}
