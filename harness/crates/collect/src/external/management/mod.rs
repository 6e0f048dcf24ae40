//! Reads what a management cluster shows of one of its tenants, as a lab's observers would.

mod locate;
mod pods;
mod release;

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Secret;
use kube::{Api, ResourceExt, api::ListParams};
use muster_core::{
    BootstrapToken, Event, Stage,
    state::{Secrets, TokenSource},
};

use super::{Gaps, cluster::list, kubeconfig::Access};
use crate::hosting::PLAIN_SECRETS;
use locate::Tenant;
pub use locate::cas;
pub use pods::Outage;

/// The one that [`token_in`] reads.
const TOKEN_KEY: &str = "bootstrapToken";

#[derive(Default)]
pub struct Hosting {
    pub source: Option<Source>,
    /// The tenant's Secrets, release and token Jobs.
    pub events: Vec<Event>,
    /// What Helm is doing now, if the events do not say.
    pub progress: Option<String>,
    pub outages: Vec<Outage>,
}

/// The Secret from which workers get their token.
pub struct Source {
    /// With its namespace.
    pub name: String,
    pub token: BootstrapToken,
    /// The command that prints the token.
    pub reader: String,
}

impl Hosting {
    /// Of the tenant that has one of these `cas`.
    pub async fn read(
        access: &Access,
        namespace: Option<&str>,
        cas: &[Vec<u8>],
        gaps: &mut Gaps,
    ) -> Option<Hosting> {
        let client = access.connect("the management cluster", gaps).await?;
        let search = locate::tenant(&client, namespace, cas);
        let what = "where the management cluster has this tenant";
        let mut tenant = gaps.check_within(locate::LIMIT, what, search).await?;
        let mut hosting = Hosting::default();

        let beside = Api::<Secret>::namespaced(client.clone(), &tenant.namespace);
        let plain = list(beside, ListParams::default().fields(PLAIN_SECRETS));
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
            hosting.source = source.map(|(secret, token)| Source {
                name: format!("{}/{}", tenant.namespace, secret.name_any()),
                token,
                reader: (access.kubectl).reading(&tenant.namespace, &secret.name_any(), TOKEN_KEY),
            });
            hosting.add_secrets(secrets.iter().map(Secret::name_any).collect());

            let what = "the tenant's Helm release";
            let history = release::history(&client, &tenant, &secrets);
            match gaps.check(what, history).await {
                Some(Some((release, progress))) => {
                    hosting.events.push(Event::Release(release));
                    hosting.progress = progress;
                }
                Some(None) => gaps.absent(what, tenant.lacks_release()),
                None => {}
            }
            let jobs = release::token_jobs(&client, &tenant, name.as_ref());
            match gaps.check("the tenant's token Jobs", jobs).await {
                Some(jobs) => hosting.events.push(Event::TokenJobs { jobs }),
                // The rules would take it that no Job exists.
                None => (hosting.events).retain(|it| !matches!(it, Event::Release(_))),
            }
        }
        hosting.outages = pods::outages(&client, &tenant, gaps).await;
        Some(hosting)
    }

    /// The source, if it is that of the token with this id.
    pub fn source_of(&self, token_id: &str) -> Option<&Source> {
        (self.source.as_ref()).filter(|source| source.token.id() == token_id)
    }

    /// What bears on a node with this token at this stage, and no rule has quoted.
    pub fn remarks(&self, stage: Stage, token_id: &str) -> Vec<String> {
        let outages = self.outages.iter().filter(|it| it.stops.contains(&stage));
        let mut remarks: Vec<_> = outages.flat_map(|it| it.evidence.clone()).collect();
        match self
            .source
            .as_ref()
            .filter(|_| stage == Stage::Authenticated)
        {
            Some(source) if source.token.id() == token_id => remarks.extend(self.progress.clone()),
            Some(source) => remarks.push(format!(
                "management cluster: Secret {} now gives workers another token, with id {}",
                source.name,
                source.token.id()
            )),
            None => {}
        }
        remarks
    }

    fn add_secrets(&mut self, names: BTreeSet<String>) {
        let token = self.source.as_ref().map(|source| TokenSource {
            secret: source.name.clone(),
            id: source.token.id().to_owned(),
        });
        self.events.push(Event::Secrets(Secrets { names, token }));
    }
}

/// Under the key that Cozystack has for it.
fn token_in(secret: &Secret) -> Option<BootstrapToken> {
    crate::api::secret_text(secret, "bootstrapToken")?
        .parse()
        .ok()
}

/// A namespace can have several tenants.
fn source_of<'a>(tenant: &Tenant, secrets: &'a [Secret]) -> Option<(&'a Secret, BootstrapToken)> {
    let sources = || secrets.iter().filter_map(|it| Some((it, token_in(it)?)));
    let usual = format!("{}-talos-secrets", tenant.name);
    (sources().find(|(it, _)| it.name_any() == usual))
        .or_else(|| sources().find(|(it, _)| tenant.has_in_release(*it)))
}
