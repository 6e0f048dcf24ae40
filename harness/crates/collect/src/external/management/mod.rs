//! Reads what a management cluster shows of one of its tenants, as a lab's observers would.

mod locate;
mod machines;
mod pods;
mod release;

use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client, ResourceExt, api::ListParams};
use muster_core::{
    BootstrapToken, Event,
    state::{Secrets, TokenSource},
    survey::TokenOrigin,
};

use super::{Gathering, kubeconfig::Access, list::list};
use crate::hosting::PLAIN_SECRETS;
use locate::Tenant;
pub use locate::cas;

/// The one that [`token_in`] reads.
const TOKEN_KEY: &str = "bootstrapToken";

/// Reads about the tenant that has one of these `cas`. Returns the token that its workers are given.
pub async fn read(
    access: &Access,
    namespace: Option<&str>,
    cas: &[Vec<u8>],
    into: &mut Gathering<'_>,
) -> Option<BootstrapToken> {
    let gaps = &mut into.gaps;
    let client = access.connect("the management cluster", gaps).await?;
    let search = locate::tenant(&client, namespace, cas);
    let what = "where the management cluster has this tenant";
    let mut tenant = gaps.check_within(locate::LIMIT, what, search).await?;

    let beside = Api::<Secret>::namespaced(client.clone(), &tenant.namespace);
    let plain = list(beside, ListParams::default().fields(PLAIN_SECRETS));
    let mut token = None;
    if let Some(secrets) = gaps.check("the tenant's Secrets", plain).await {
        let source = source_of(&tenant, &secrets);
        match &source {
            Some((secret, _)) => tenant.adopt_release_of(*secret),
            None => gaps.absent(
                "the source of the workers' token",
                format!("no Secret of the tenant {tenant} has the key {TOKEN_KEY}"),
            ),
        }
        let name = source.as_ref().map(|(secret, _)| secret.name_any());
        token = source.map(|(_, token)| token);
        let origin = name
            .as_ref()
            .zip(token.as_ref())
            .map(|(name, token)| TokenOrigin {
                secret: format!("{}/{name}", tenant.namespace),
                token_id: token.id().to_owned(),
                reader: access.kubectl.reading(&tenant.namespace, name, TOKEN_KEY),
            });
        into.survey.events.push(Event::Secrets(Secrets {
            names: secrets.iter().map(Secret::name_any).collect(),
            token: origin.as_ref().map(|it| TokenSource {
                secret: it.secret.clone(),
                id: it.token_id.clone(),
            }),
        }));
        into.survey.token_origin = origin;
        add_release(&client, &tenant, &secrets, name.as_ref(), into).await;
    }
    into.survey.outages = pods::outages(&client, &tenant, &mut into.gaps).await;
    let pools = into
        .gaps
        .try_check("the tenant's Machines", machines::pools(&client, &tenant));
    into.survey.pools = pools.await.unwrap_or_default();
    token
}

async fn add_release(
    client: &Client,
    tenant: &Tenant,
    secrets: &[Secret],
    source: Option<&String>,
    Gathering { survey, gaps, .. }: &mut Gathering<'_>,
) {
    let what = "the tenant's Helm release";
    let history = gaps
        .check(what, release::history(client, tenant, secrets))
        .await;
    if let Some(None) = history {
        gaps.absent(what, tenant.lacks_release());
    }
    let (release, progress) = history.flatten().unzip();
    survey.helm_progress = progress.flatten();
    // With the release alone, the rules would take it that no Job exists.
    if let Some(jobs) = gaps
        .check(
            "the tenant's token Jobs",
            release::token_jobs(client, tenant, source),
        )
        .await
    {
        survey.events.extend(release.map(Event::Release));
        survey.events.push(Event::TokenJobs { jobs });
    }
}

/// Under the key that Cozystack has for it.
fn token_in(secret: &Secret) -> Option<BootstrapToken> {
    crate::api::secret_text(secret, TOKEN_KEY)?.parse().ok()
}

/// A namespace can have several tenants.
fn source_of<'a>(tenant: &Tenant, secrets: &'a [Secret]) -> Option<(&'a Secret, BootstrapToken)> {
    let sources = || secrets.iter().filter_map(|it| Some((it, token_in(it)?)));
    let usual = format!("{}-talos-secrets", tenant.name);
    (sources().find(|(it, _)| it.name_any() == usual))
        .or_else(|| sources().find(|(it, _)| tenant.has_in_release(*it)))
}
