//! Reads the tokens, CSRs and Nodes of a cluster that muster did not boot.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
};

use k8s_openapi::api::{
    certificates::v1::CertificateSigningRequest,
    core::v1::{Node, Secret},
};
use kube::{Api, Client, ResourceExt, api::ListParams};
use muster_core::{BootstrapToken, Result, Stage};
use serde::de::DeserializeOwned;

use super::Position;
use crate::{
    api::{plain, secret_text},
    joins::TOKEN_SELECTOR,
    objects::{csr_stage, node_stage},
};

/// An object that is younger may just be on its way.
pub const PATIENCE_S: i64 = 30;

/// A node that the cluster knows of, by a Node or a CSR.
pub struct Sighting {
    pub position: Position,
    /// What the cluster says of it.
    pub remark: String,
    /// The id and the groups of the token that made its CSR.
    pub bearer: Option<(String, BTreeSet<String>)>,
}

/// Those that could be presented.
pub async fn tokens(client: &Client) -> Result<Vec<BootstrapToken>> {
    let secrets = Api::<Secret>::namespaced(client.clone(), "kube-system");
    let secrets = list(secrets, ListParams::default().fields(TOKEN_SELECTOR)).await?;
    let token = |it: &Secret| {
        format!(
            "{}.{}",
            secret_text(it, "token-id")?,
            secret_text(it, "token-secret")?
        )
        .parse()
        .ok()
    };
    Ok(secrets.iter().filter_map(token).collect())
}

pub async fn nodes(client: &Client) -> Result<BTreeMap<String, Sighting>> {
    let sighting = |node: &Node| {
        let mut conditions = node
            .status
            .iter()
            .flat_map(|it| it.conditions.iter().flatten());
        let why = conditions
            .find(|it| it.type_ == "Ready")
            .and_then(|it| it.message.as_deref());
        let position = Position::past(node_stage(node));
        let sighting = Sighting {
            position: Position {
                is_held: position.needs.is_some() && age_s(node) >= PATIENCE_S,
                ..position
            },
            remark: format!(
                "the Node is not Ready: {}",
                why.unwrap_or("it gives no reason")
            ),
            bearer: None,
        };
        (node.name_any(), sighting)
    };
    Ok(list(Api::all(client.clone()), ListParams::default())
        .await?
        .iter()
        .map(sighting)
        .collect())
}

/// The latest of each node.
pub async fn requests(client: &Client) -> Result<BTreeMap<String, Sighting>> {
    let mut all: Vec<CertificateSigningRequest> =
        list(Api::all(client.clone()), ListParams::default()).await?;
    all.sort_by_key(ResourceExt::creation_timestamp);
    let sighting = |csr: &CertificateSigningRequest| {
        let ((name, stage), age) = (csr_stage(csr)?, age_s(csr));
        let state = match stage {
            Stage::CsrCreated => "is not approved",
            Stage::CsrApproved => "is approved, and has no certificate",
            _ => "was issued",
        };
        let id = csr
            .spec
            .username
            .as_ref()
            .and_then(|it| it.strip_prefix("system:bootstrap:"));
        let id = id.filter(|id| id.bytes().all(|it| it.is_ascii_alphanumeric()));
        let groups = csr
            .spec
            .groups
            .iter()
            .flatten()
            .filter(|it| it.starts_with("system:bootstrappers:"));
        let sighting = Sighting {
            position: Position {
                // An issued one outlasts a Node that was scaled away.
                is_held: stage < Stage::CsrIssued && age >= PATIENCE_S,
                ..Position::past(stage)
            },
            remark: format!("the CSR {}, made {age} s ago, {state}", csr.name_any()),
            bearer: id.map(|id| (id.to_owned(), groups.cloned().collect())),
        };
        Some((name, sighting))
    };
    Ok(all.iter().filter_map(sighting).collect())
}

pub fn age_s(object: &impl ResourceExt) -> i64 {
    let made = object.creation_timestamp();
    made.map_or(0, |made| {
        jiff::Timestamp::now().as_second() - made.0.as_second()
    })
}

pub async fn list<K: Clone + DeserializeOwned + Debug>(
    api: Api<K>,
    which: ListParams,
) -> Result<Vec<K>> {
    Ok(api.list(&which).await.map_err(plain)?.items)
}
