//! Finds a tenant among many by its CA, which Kamaji and Cluster API keep in `NAME-ca`.

use std::{fmt, time::Duration};

use anyhow::anyhow;
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client, ResourceExt, api::ListParams, core::PartialObjectMeta};
use muster_core::{Error, ErrorKind, Result};
use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};

use crate::{
    api::{plain, secret_text},
    external::list::list,
    hosting::{PLAIN_SECRETS, jobs::RELEASE_ANNOTATION},
    join_checks::published_cas,
};

/// There may be thousands to look at.
pub const LIMIT: Duration = Duration::from_secs(30);
const AT_ONCE: usize = 16;
const SUFFIX: &str = "-ca";

pub struct Tenant {
    pub namespace: String,
    pub name: String,
    pub release: String,
}

impl Tenant {
    /// An operator's Secrets name no release, which then most often has the tenant's own name.
    pub fn adopt_release_of(&mut self, object: &impl ResourceExt) {
        if let Some(release) = object.annotations().get(RELEASE_ANNOTATION) {
            self.release.clone_from(release);
        }
    }

    pub fn has_in_release(&self, object: &impl ResourceExt) -> bool {
        object.annotations().get(RELEASE_ANNOTATION) == Some(&self.release)
    }

    pub fn lacks_release(&self) -> String {
        format!(
            "Helm has no record of {} in the namespace {}",
            self.release, self.namespace
        )
    }
}

impl fmt::Display for Tenant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// Those that the tenant publishes. Its kubeconfig may have a proxy's instead, or none.
pub async fn cas(tenant: &Client) -> Result<Vec<Vec<u8>>> {
    Ok(certificates(&published_cas(tenant).await?))
}

pub async fn tenant(client: &Client, namespace: Option<&str>, cas: &[Vec<u8>]) -> Result<Tenant> {
    if cas.is_empty() {
        return Err(anyhow!("neither the tenant nor its kubeconfig gives its CA").into());
    }
    let (names, place) = candidates(client, namespace).await?;
    let read = |it: PartialObjectMeta<Secret>| async move {
        let secrets = Api::namespaced(client.clone(), &it.namespace().unwrap_or_default());
        let secret: Option<Secret> = secrets.get_opt(&it.name_any()).await.map_err(plain)?;
        Ok::<_, Error>(secret.filter(|secret| holds_any(secret, cas)))
    };
    let found = stream::iter(names).map(read).buffered(AT_ONCE);
    let found: Vec<Option<Secret>> = found.try_collect().await?;
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    // Clients of the tenant keep copies of its certificate, but not of its key.
    if found.iter().any(has_key) {
        found.retain(has_key);
    }
    let mut tenants: Vec<_> = found.iter().map(owner).collect();
    if tenants.len() > 1 {
        let names = tenants
            .iter()
            .map(Tenant::to_string)
            .collect::<Vec<_>>()
            .join(", ");
        return Err(anyhow!("{names} have the same CA; choose with --management-namespace").into());
    }
    (tenants.pop())
        .ok_or_else(|| anyhow!("no Secret named *{SUFFIX} has the tenant's CA, in {place}").into())
}

/// By their names alone, so that no other Secret's data is fetched. Also where it looked.
async fn candidates(
    client: &Client,
    namespace: Option<&str>,
) -> Result<(Vec<PartialObjectMeta<Secret>>, String)> {
    let names = |api| list(api, ListParams::default().fields(PLAIN_SECRETS));
    let within = |namespace| names(Api::namespaced(client.clone(), namespace));
    let (mut all, place): (Vec<PartialObjectMeta<Secret>>, _) = match namespace {
        Some(name) => (within(name).await?, format!("the namespace {name}")),
        None => match names(Api::all(client.clone())).await {
            Err(error) if error.kind == ErrorKind::Failed => {
                let (own, hint) = (client.default_namespace(), "--management-namespace");
                let refused = |why| anyhow!("{why}; name the tenant's namespace with {hint}");
                let place = format!(
                    "the namespace {own}; this user may not search all, so name another with {hint}"
                );
                (within(own).await.map_err(refused)?, place)
            }
            all => (all?, "any namespace".to_owned()),
        },
    };
    all.retain(|it| it.name_any().ends_with(SUFFIX));
    Ok((all, place))
}

fn owner(ca: &Secret) -> Tenant {
    let name = ca.name_any();
    let name = name.strip_suffix(SUFFIX).unwrap_or(&name);
    let mut tenant = Tenant {
        namespace: ca.namespace().unwrap_or_default(),
        name: name.to_owned(),
        release: name.to_owned(),
    };
    tenant.adopt_release_of(ca);
    tenant
}

/// Beside a `tls.crt`, cert-manager's `ca.crt` is that of the issuer.
fn holds_any(secret: &Secret, cas: &[Vec<u8>]) -> bool {
    let pem = secret_text(secret, "tls.crt").or_else(|| secret_text(secret, "ca.crt"));
    let held = certificates(&pem.unwrap_or_default());
    held.iter().any(|it| cas.contains(it))
}

fn has_key(secret: &Secret) -> bool {
    let mut keys = secret.data.iter().flat_map(|data| data.keys());
    keys.any(|key| key == "ca.key" || key == "tls.key")
}

fn certificates(pem: &str) -> Vec<Vec<u8>> {
    let all = CertificateDer::pem_slice_iter(pem.as_bytes()).map_while(Result::ok);
    all.map(|der| der.to_vec()).collect()
}
