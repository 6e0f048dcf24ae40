//! Watches what the management cluster shows of a tenant: its release, Secrets, Jobs and pool.

pub mod autoscaler;
pub mod jobs;
pub mod machines;
pub mod pool;
pub mod release;

use futures::StreamExt;
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Pod, Secret},
};
use kube::{Api, Client, ResourceExt, runtime::watcher::Config};
use muster_core::{
    BootstrapToken, Event,
    state::{JobState, Secrets, TokenSource},
};

use crate::{
    Journal,
    watch::{Objects, Watch},
};
pub use release::revision_of;

/// This leaves out Helm's records, which are large.
pub const PLAIN_SECRETS: &str = "type!=helm.sh/release.v1";
pub const RELEASE_RECORDS: &str = "type=helm.sh/release.v1";

/// Never ends. `token_in` knows the Secret in which the chart keeps its token.
pub async fn observe(
    client: Client,
    namespace: &str,
    release: &str,
    token_in: impl Fn(&Secret) -> Option<BootstrapToken>,
    pool: pool::States,
    journal: Journal,
) {
    let secrets = Api::<Secret>::namespaced(client.clone(), namespace);
    let records = Config::default().fields(RELEASE_RECORDS);
    let records = Watch::new(secrets.clone(), records.labels(&format!("name={release}")));
    let records = records.for_ever(|records| {
        if let Some(release) = release::latest(records.values()) {
            journal.record(Event::Release(release));
        }
    });
    let secrets = Watch::new(secrets, Config::default().fields(PLAIN_SECRETS))
        .for_ever(|secrets| journal.record(Event::Secrets(read_secrets(secrets, &token_in))));
    let pool = pool.for_each(|pool| {
        journal.record(pool.map_or(Event::PoolGone, Event::Pool));
        std::future::ready(())
    });
    let jobs = follow_jobs(client, namespace, release, &journal);
    tokio::join!(records, secrets, pool, jobs);
}

async fn follow_jobs(client: Client, namespace: &str, release: &str, journal: &Journal) {
    let (mut jobs, mut pods) = (Objects::new(), Objects::new());
    let mut job_watch = Watch::new(
        Api::<Job>::namespaced(client.clone(), namespace),
        Config::default(),
    );
    let mut pod_watch = Watch::new(
        Api::<Pod>::namespaced(client, namespace),
        Config::default().labels(jobs::OWNER_LABEL),
    );
    loop {
        tokio::select! {
            found = job_watch.next() => jobs.clone_from(found),
            found = pod_watch.next() => pods.clone_from(found),
        }
        jobs.retain(|_, job| !jobs::is_foreign(job, release));
        let count = jobs
            .values()
            .filter(|job| jobs::state(job) == JobState::Active)
            .count();
        journal.record(Event::ActiveJobs { count });
        let jobs = jobs.values().filter_map(|job| jobs::token_job(job, &pods));
        journal.record(Event::TokenJobs {
            jobs: jobs.collect(),
        });
    }
}

fn read_secrets(
    secrets: &Objects<Secret>,
    token_in: impl Fn(&Secret) -> Option<BootstrapToken>,
) -> Secrets {
    let source = |secret: &Secret| {
        let id = token_in(secret)?.id().to_owned();
        Some(TokenSource {
            secret: secret.name_any(),
            id,
        })
    };
    Secrets {
        names: secrets.values().map(Secret::name_any).collect(),
        token: secrets.values().find_map(source),
    }
}
