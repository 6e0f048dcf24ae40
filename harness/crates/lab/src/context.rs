//! What the parts of one lab share: its network, its journal, its directories and its tasks.

use std::{
    collections::BTreeMap,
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
use muster_images::ImageSet;
use muster_scenario::Stack;
use tokio_util::sync::CancellationToken;
use tracing::Span;

use crate::{
    announcer::Announcer,
    cluster::ClusterApi,
    evidence::Evidence,
    guest::GuestEnv,
    host::task::Tasks,
    net::{
        Network, PullThrough, Service,
        address::{AUDIT_PORT, address_of, node_at, unproxied},
    },
    phases::Phases,
    setup::Setup,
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
    notes: Mutex<Vec<String>>,
    clients: Mutex<BTreeMap<Cluster, Client>>,
    pub tasks: Tasks,
    /// The parent of what outlives the step that starts it.
    pub span: Span,
    closing: CancellationToken,
    services: Vec<Service>,
}

impl LabContext {
    pub fn open(
        setup: Arc<Setup>,
        scratch: PathBuf,
        evidence: Evidence,
        time_scale: f64,
        stack: Stack,
    ) -> Result<LabContext> {
        let tasks = Tasks::default();
        let network = Network::start(setup.clock_ahead, tasks.clone());
        let announcer = Announcer::new(setup.progress.clone());
        let on_news = move |timeline: &Timeline, event: &Event| announcer.hear(timeline, event);
        let journal = Journal::create(&evidence.dir, evidence.redactor.clone(), on_news)?;
        let upstream = (setup.guest.pulls_images() || stack != Stack::BuiltIn)
            .then(|| pull_through(&setup, journal.clone()));
        let registry = network.serve_registry(&setup.layouts, upstream)?;
        let audit = receive_audit_events(&network, journal.clone());

        let mut context = LabContext {
            phases: Arc::new(Phases::new(setup.progress.clone())),
            tasks,
            setup,
            network,
            time_scale,
            journal,
            scratch,
            evidence,

            warnings: Mutex::default(),
            notes: Mutex::default(),
            clients: Mutex::default(),
            span: Span::current(),
            closing: CancellationToken::new(),
            services: vec![registry, audit],
        };
        let for_guest = context.setup.guest.serve(&context.guest_env());
        context.services.extend(for_guest);
        Ok(context)
    }

    pub fn guest_env(&self) -> GuestEnv {
        GuestEnv {
            network: self.network.clone(),
            journal: self.journal.clone(),
            evidence: self.evidence.clone(),
            phases: self.phases.clone(),
        }
    }

    /// Has the registry serve these images, which are first built if need be.
    pub async fn serve_images(&self, images: ImageSet) -> Result<()> {
        self.network
            .add_images(self.setup.fetch_images(images).await?)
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

    /// Says what a step came across, where that is no cause for concern.
    pub fn note(&self, note: String) {
        self.setup.progress.say(format!("    {note}"));
        lock(&self.notes).push(note);
    }

    /// Those since the last call.
    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notes))
    }

    /// Runs a task until the lab closes. If it fails, the lab has broken down.
    pub fn spawn(&self, task: impl Future<Output = Result<()>> + Send + 'static) {
        let (closing, journal) = (self.closing.clone(), self.journal.clone());
        let _in_lab = self.span.enter();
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

/// Does what a cloud's route controller does.
fn route_pods(network: &Network, node: &Node) -> Option<()> {
    let pods = node.spec.as_ref()?.pod_cidr.as_ref()?.parse().ok()?;
    network.route(pods, address_of(node.name_any().parse().ok()?));
    Some(())
}
