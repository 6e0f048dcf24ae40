//! The ground that one lab stands on: its network, its journal, its folders and its tasks.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use futures::FutureExt;
use tokio_util::sync::CancellationToken;

use super::Setup;
use crate::{
    cluster::ClusterApi,
    guest::node_at,
    net::{Network, Service, address::unproxied},
    observe::{
        Journal, audit,
        cluster::{ReadyNodes, observe},
    },
    report::{Phase, seconds},
    terms::Cluster,
    units::format_duration,
};

/// A backstop, several times what any phase takes under emulation.
const PHASE_LIMIT: Duration = Duration::from_secs(20 * 60);

pub struct Site {
    pub setup: Arc<Setup>,
    pub network: Network,
    pub journal: Journal,
    /// Private, and gone with the lab.
    pub scratch: PathBuf,
    pub evidence: PathBuf,
    phases: Mutex<Vec<Phase>>,
    closing: CancellationToken,
    _services: [Service; 2],
}

impl Site {
    pub fn open(setup: Arc<Setup>, scratch: PathBuf, evidence: &Path) -> Result<Site> {
        let network = Network::start(setup.clock_ahead);
        let journal = Journal::create(evidence, setup.progress.clone())?;
        let registry = network.serve_registry(std::slice::from_ref(&setup.images.layout), None)?;
        let audit = receive_audit_events(&network, journal.clone());
        Ok(Site {
            setup,
            network,
            journal,
            scratch,
            evidence: evidence.to_owned(),
            phases: Mutex::default(),
            closing: CancellationToken::new(),
            _services: [registry, audit],
        })
    }

    /// Announces, bounds and times one part of bringing the lab up.
    pub async fn phase<T>(&self, name: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.setup.progress.doing(name);
        let began = Instant::now();
        let outcome = tokio::time::timeout(PHASE_LIMIT, work).await;
        let phase = Phase {
            name: name.to_owned(),
            seconds: seconds(began.elapsed()),
        };
        self.phases
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(phase);
        let late = |_| Err(anyhow!("not done after {}", format_duration(PHASE_LIMIT)));
        outcome
            .unwrap_or_else(late)
            .with_context(|| name.to_owned())
    }

    pub fn phases(&self) -> Vec<Phase> {
        self.phases
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Runs a task until the site closes. If it fails, the lab has broken down.
    pub fn spawn(&self, task: impl Future<Output = Result<()>> + Send + 'static) {
        let (closing, journal) = (self.closing.clone(), self.journal.clone());
        tokio::spawn(async move {
            if let Some(Err(error)) = closing.run_until_cancelled(task).await {
                journal.break_down(error);
            }
        });
    }

    /// Starts to record how nodes join a cluster.
    pub fn observe(&self, cluster: Cluster, api: &ClusterApi) -> ReadyNodes {
        let (watching, ready) = observe(
            cluster,
            api.client.clone(),
            self.journal.clone(),
            self.network.clone(),
        );
        self.spawn(watching.map(Ok));
        ready
    }

    /// Ends the tasks, which hold the site and so would keep it for ever.
    pub fn close(&self) {
        self.closing.cancel();
    }
}

fn receive_audit_events(network: &Network, journal: Journal) -> Service {
    network.serve_posts(audit::PORT, move |path, _, batch| {
        let Ok(cluster) = path.trim_start_matches('/').parse() else {
            return;
        };
        for event in audit::events(cluster, &batch, |source| node_at(unproxied(source))) {
            journal.record(event);
        }
    })
}
