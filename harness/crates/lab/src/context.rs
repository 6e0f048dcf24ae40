//! What the parts of one lab share: its network, its journal, its directories and its tasks.

use std::{
    collections::BTreeMap,
    net::SocketAddrV4,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use futures::FutureExt;
use k8s_openapi::api::core::v1::Node;
use kube::{Client, ResourceExt};
use muster_collect::{
    Journal, audit,
    joins::{ReadyNodes, observe},
};
use muster_core::{Cluster, Event, Timeline, lock};
use tokio_util::sync::CancellationToken;

use crate::{
    cluster::ClusterApi,
    evidence::Evidence,
    guest::talos,
    host::task::Tasks,
    net::{
        Network, PullThrough, Service,
        address::{AUDIT_PORT, GATEWAY, address_of, node_at, unproxied},
    },
    phases::Phases,
    progress::Progress,
    setup::Setup,
    vm,
};

pub struct LabContext {
    pub setup: Arc<Setup>,
    pub network: Network,
    /// What the scenario's durations are multiplied by.
    pub time_scale: f64,
    pub journal: Journal,
    /// Private, and gone with the lab.
    pub scratch: PathBuf,
    pub evidence: Evidence,
    pub phases: Arc<Phases>,
    warnings: Mutex<Vec<String>>,
    clients: Mutex<BTreeMap<Cluster, Client>>,
    pub tasks: Tasks,
    closing: CancellationToken,
    _services: [Service; 3],
}

impl LabContext {
    pub fn open(
        setup: Arc<Setup>,
        scratch: PathBuf,
        evidence: Evidence,
        time_scale: f64,
    ) -> Result<LabContext> {
        let tasks = Tasks::default();
        let network = Network::start(setup.clock_ahead, tasks.clone());
        let progress = setup.progress.clone();
        let on_news =
            move |timeline: &Timeline, event: &Event| announce(&progress, timeline, event);
        let journal = Journal::create(&evidence.dir, evidence.redactor.clone(), on_news)?;
        // The debian guest knows no other registry than the lab's.
        let upstream = setup
            .guest
            .talos()
            .map(|_| pull_through(&setup, journal.clone()));
        let registry = network.serve_registry(&setup.layouts, upstream)?;
        let audit = receive_audit_events(&network, journal.clone());
        let logs = receive_talos_logs(&network, journal.clone(), evidence.clone());
        Ok(LabContext {
            phases: Arc::new(Phases::new(setup.progress.clone())),
            tasks,
            setup,
            network,
            time_scale,
            journal,
            scratch,
            evidence,

            warnings: Mutex::default(),
            clients: Mutex::default(),
            closing: CancellationToken::new(),
            _services: [registry, audit, logs],
        })
    }

    /// Says that a step showed less than it was meant to.
    pub fn warn(&self, warning: String) {
        self.setup.progress.say(format!("    warning: {warning}"));
        lock(&self.warnings).push(warning);
    }

    /// Those since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// Runs a task until the lab closes. If it fails, the lab has broken down.
    pub fn spawn(&self, task: impl Future<Output = Result<()>> + Send + 'static) {
        let (closing, journal) = (self.closing.clone(), self.journal.clone());
        self.tasks.spawn(async move {
            if let Some(Err(error)) = closing.run_until_cancelled(task).await {
                journal.break_down(error);
            }
        });
    }

    /// Starts to record how nodes join a cluster.
    pub fn observe(&self, cluster: Cluster, api: &ClusterApi) -> ReadyNodes {
        let network = self.network.clone();
        let route = move |node: &Node| _ = route_pods(&network, node);
        let (watching, ready) = observe(cluster, api.client.clone(), self.journal.clone(), route);
        self.spawn(watching.map(Ok));
        lock(&self.clients).insert(cluster, api.client.clone());
        ready
    }

    /// For a cluster that is observed.
    pub fn client(&self, cluster: Cluster) -> Option<Client> {
        lock(&self.clients).get(&cluster).cloned()
    }

    /// Ends the tasks, which hold the context and so would keep it for ever.
    pub fn close(&self) {
        self.closing.cancel();
    }
}

fn pull_through(setup: &Setup, journal: Journal) -> PullThrough {
    PullThrough::new(
        setup.cache.clone(),
        &setup.registries,
        move |image, cause| {
            journal.record(Event::PullFailed {
                image: image.to_owned(),
                cause: format!("{cause:#}"),
            })
        },
    )
}

fn receive_audit_events(network: &Network, journal: Journal) -> Service {
    network.serve_posts(AUDIT_PORT, move |path, _, batch| {
        let Ok(cluster) = path.trim_start_matches('/').parse() else {
            return;
        };
        for event in audit::events(cluster, &batch, |source| node_at(unproxied(source))) {
            journal.record(event);
        }
    })
}

fn receive_talos_logs(network: &Network, journal: Journal, evidence: Evidence) -> Service {
    let at = SocketAddrV4::new(GATEWAY, talos::LOG_PORT);
    network.serve(at, async move |stream| {
        let node = node_at(*stream.peer().ip())?;
        let path = evidence.dir.join(format!(
            "{node}/{}.log",
            muster_collect::talos::logs::SERVICES
        ));
        let record = |line: &str| {
            if let Some(event) = muster_collect::talos::logs::service_event(node, line) {
                journal.record(event);
            }
        };
        // A broken connection is no error: Talos makes a new one.
        vm::log::copy(stream, &path, &evidence.redactor, record)
            .await
            .ok()
    })
}

/// Does what a cloud's route controller does.
fn route_pods(network: &Network, node: &Node) -> Option<()> {
    let pods = node.spec.as_ref()?.pod_cidr.as_ref()?.parse().ok()?;
    network.route(pods, address_of(node.name_any().parse().ok()?));
    Some(())
}

fn announce(progress: &Progress, timeline: &Timeline, event: &Event) {
    let (Event::Reached { node, .. }
    | Event::PoweredOn { node, .. }
    | Event::Rebooted { node, .. }) = event
    else {
        return;
    };
    let Some(boot) = timeline.boot(*node) else {
        return;
    };
    let reached = match event {
        Event::Reached { stage, .. } => boot.stages.get(stage).map(|at| (*stage, *at)),
        _ => None,
    };
    progress.node(*node, reached, timeline.stuck_at(*node));
}
