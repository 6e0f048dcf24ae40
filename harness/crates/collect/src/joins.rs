//! Watches the objects of a cluster that show how nodes join it.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{Node, Secret};
use kube::{Api, Client, ResourceExt, runtime::watcher::Config};
use muster_core::{Cluster, Event, NodeId, state::NodeStatus};
use tokio::sync::watch;

use crate::{
    Journal, heartbeats,
    hosting::jobs::is_writing_token,
    objects, pods,
    watch::{Objects, Watch},
};

pub const TOKEN_SELECTOR: &str = "type=bootstrap.kubernetes.io/token";

/// The nodes that are Ready now.
pub type ReadyNodes = watch::Receiver<BTreeSet<NodeId>>;

/// Returns the watching itself, which never ends, and a view of what it sees.
pub fn observe(
    cluster: Cluster,
    client: Client,
    journal: Journal,
    on_node: impl Fn(&Node),
) -> (impl Future<Output = ()>, ReadyNodes) {
    let (ready, ready_nodes) = watch::channel(BTreeSet::new());
    let watching = async move {
        let mut known = BTreeSet::new();
        let nodes = Watch::new(Api::all(client.clone()), Config::default()).for_ever(|nodes| {
            record_statuses(nodes, &mut known, &journal);
            nodes.values().for_each(&on_node);
            let ready_now = nodes.values().filter(|node| objects::node_is_ready(node));
            ready.send_replace(
                ready_now
                    .filter_map(|node| node.name_any().parse().ok())
                    .collect(),
            );
            nodes
                .values()
                .filter_map(objects::node_event)
                .for_each(|event| journal.record(event));
        });
        let requests =
            Watch::new(Api::all(client.clone()), Config::default()).for_ever(|requests| {
                requests
                    .values()
                    .filter_map(objects::csr_event)
                    .for_each(|event| journal.record(event));
            });
        let mut history = objects::TokenHistory::default();
        let tokens = watch_tokens(client.clone())
            .for_ever(|tokens| journal.record(history.event(cluster, tokens)));
        let heartbeats = heartbeats::follow(client.clone(), &journal);
        let writers = Watch::unhurried(Api::all(client.clone())).for_ever(|jobs| {
            let count = jobs.values().filter(|job| is_writing_token(job)).count();
            journal.record(Event::TokenWriters { cluster, count });
        });
        let pods = pods::follow(cluster, client, &journal);
        tokio::join!(nodes, requests, tokens, heartbeats, writers, pods);
    };
    (watching, ready_nodes)
}

pub fn watch_tokens(client: Client) -> Watch<Secret> {
    let secrets = Api::namespaced(client, "kube-system");
    Watch::new(secrets, Config::default().fields(TOKEN_SELECTOR))
}

/// `known` are the nodes that the cluster has ever had.
fn record_statuses(objects: &Objects<Node>, known: &mut BTreeSet<NodeId>, journal: &Journal) {
    known.extend(
        objects
            .values()
            .flat_map(|it| it.name_any().parse::<NodeId>()),
    );
    for node in known.iter().copied() {
        let status = match objects.get(&format!("/{node}")) {
            None => NodeStatus::Deleted,
            Some(object) if objects::node_is_ready(object) && objects::has_cloud_taint(object) => {
                NodeStatus::Uninitialized
            }
            Some(object) if objects::node_is_ready(object) => NodeStatus::Ready,
            Some(object) => {
                NodeStatus::NotReady(objects::why_not_ready(object).unwrap_or_default())
            }
        };
        journal.record(Event::NodeStatus { node, status });
    }
}
