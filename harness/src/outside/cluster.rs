//! Reads a cluster that muster did not boot. It talks to the kubeconfig's server, and to no other.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::{
    certificates::v1::CertificateSigningRequest,
    core::v1::{Node, Secret},
};
use kube::{
    Api, Client, ResourceExt,
    api::ListParams,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde::de::DeserializeOwned;

use super::{Position, Unchecked, files};
use crate::{
    cluster::{plain, secret_text},
    observe::{
        cluster::TOKEN_SELECTOR,
        objects::{csr_stage, node_stage},
    },
    terms::{BootstrapToken, Stage, unknown_word},
};

const ANSWER_LIMIT: Duration = Duration::from_secs(10);
/// A Node or a CSR that is younger may just be on its way.
const PATIENCE_S: i64 = 30;

/// A node that the cluster knows of, by a Node or a CSR.
pub struct Sighting {
    pub position: Position,
    /// What the cluster says of it.
    pub remark: String,
    /// The id and the groups of the token that made its CSR.
    pub bearer: Option<(String, BTreeSet<String>)>,
}

pub async fn connect(path: &Path, context: Option<String>) -> Result<Client> {
    let file = path.display();
    let mut documents = files::yaml(path)?.into_iter();
    let parsed = documents
        .next()
        .and_then(|it| serde_json::from_value::<Kubeconfig>(it).ok());
    let mut kubeconfig = parsed
        .filter(|it| !it.contexts.is_empty())
        .with_context(|| format!("{file} is not a kubeconfig with a context"))?;
    let names = Vec::from_iter(kubeconfig.contexts.iter().map(|it| it.name.clone()));
    let Some(wanted) = context
        .or(kubeconfig.current_context.clone())
        .filter(|it| !it.is_empty())
    else {
        bail!("{file} has no current context; choose one with --context");
    };
    if !names.contains(&wanted) {
        bail!("{file}: {}", unknown_word("context", &wanted, &names));
    }
    anchor_paths(&mut kubeconfig, path.parent().unwrap_or(path));
    let options = KubeConfigOptions {
        context: Some(wanted),
        ..KubeConfigOptions::default()
    };
    let config = kube::Config::from_custom_kubeconfig(kubeconfig, &options).await;
    // Only the outermost sentence of each, as a credential plugin's output may be within.
    let mut config = config.map_err(|error| anyhow!("cannot use {file}: {}", headline(&error)))?;
    config.proxy_url = None;
    Client::try_from(config).map_err(|error| anyhow!("cannot use {file}: {}", headline(&error)))
}

fn headline(error: &impl ToString) -> String {
    let text = error.to_string();
    text.split(": ").next().unwrap_or_default().to_owned()
}

/// Its paths count from its own folder.
fn anchor_paths(kubeconfig: &mut Kubeconfig, folder: &Path) {
    let clusters = kubeconfig
        .clusters
        .iter_mut()
        .filter_map(|it| it.cluster.as_mut());
    let users = kubeconfig
        .auth_infos
        .iter_mut()
        .filter_map(|it| it.auth_info.as_mut());
    let of_users = users.flat_map(|it| {
        [
            &mut it.client_certificate,
            &mut it.client_key,
            &mut it.token_file,
        ]
    });
    for path in clusters
        .map(|it| &mut it.certificate_authority)
        .chain(of_users)
        .flatten()
    {
        *path = folder.join(&*path).display().to_string();
    }
}

/// Runs one check, and notes why if it cannot.
pub async fn check<T>(
    what: &str,
    unchecked: &mut Vec<Unchecked>,
    work: impl Future<Output = Result<T>>,
) -> Option<T> {
    let late = |_| Err(anyhow!("no answer within {} s", ANSWER_LIMIT.as_secs()));
    let outcome = tokio::time::timeout(ANSWER_LIMIT, work)
        .await
        .unwrap_or_else(late);
    let note = |error: anyhow::Error| unchecked.push(Unchecked::failed(what, error.root_cause()));
    outcome.map_err(note).ok()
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

fn age_s(object: &impl ResourceExt) -> i64 {
    let made = object.creation_timestamp();
    made.map_or(0, |made| {
        jiff::Timestamp::now().as_second() - made.0.as_second()
    })
}

async fn list<K: Clone + DeserializeOwned + Debug>(
    api: Api<K>,
    which: ListParams,
) -> Result<Vec<K>> {
    Ok(api.list(&which).await.map_err(plain)?.items)
}
