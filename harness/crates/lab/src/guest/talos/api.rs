//! One node's Talos API, as `talosctl` reaches it through a loopback port.

use std::{
    collections::BTreeSet,
    fs::File,
    net::{Ipv4Addr, SocketAddrV4},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Error, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use muster_collect::{
    Journal,
    talos::{Talosctl, pod_logs, resources},
};
use muster_core::{Event, NodeId, Stage, Timeline, state::Vip};
use serde_json::json;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::CONFIG;
use crate::{
    cluster::kubeconfig::Credentials,
    guest::NodeSpec,
    host::{peer, private},
    net::{Forward, Network, address::address_of},
};

const PORT: u16 = 50000;
const TALOSCONFIG: &str = "talosconfig";

const POLL: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);

/// An earlier try worked, and its answer was lost.
const DONE_ALREADY: &str = "code = AlreadyExists";
const FINAL_REFUSALS: [&str; 2] = ["code = InvalidArgument", "failed to parse config"];

pub struct NodeApi {
    talosctl: Talosctl,
    network: Network,
    node: NodeId,
    dir: PathBuf,
    forward: Forward,
}

impl NodeApi {
    /// Writes an administrator's talosconfig into the node's `dir`, and sends nothing yet.
    pub async fn open(
        talosctl: &Talosctl,
        network: &Network,
        node: &NodeSpec,
        dir: &Path,
    ) -> Result<NodeApi> {
        let (_, server) = watch::channel(Some(endpoint(node.id)));
        // In maintenance mode, Talos takes a configuration from anyone.
        let forward = network.forward_for(peer::is_this_user, server).await?;
        let ca = &node.join.talos_secrets()?.ca;
        let admin = ca.issue("admin", Some("os:admin"), &[])?;
        let encode = |pem: &String| BASE64_STANDARD.encode(pem);
        // The node is named, so that talosctl never holds an address of the lab.
        let context = json!({
            "endpoints": [forward.address()],
            "nodes": [node.id],
            "ca": encode(&ca.certificate),
            "crt": encode(&admin.certificate),
            "key": encode(&admin.key),
        });
        let talosconfig = json!({"context": "lab", "contexts": {"lab": context}});
        private::write(&dir.join(TALOSCONFIG), format!("{talosconfig:#}\n"))?;
        Ok(NodeApi {
            talosctl: talosctl.clone(),
            network: network.clone(),
            node: node.id,
            dir: dir.to_owned(),
            forward,
        })
    }

    pub fn talosconfig(&self) -> PathBuf {
        self.dir.join(TALOSCONFIG)
    }

    /// Gives the node its configuration in maintenance mode, unless it has one from an earlier boot.
    pub async fn configure(&self, journal: &Journal) -> Result<()> {
        let node = self.node;
        let port = self.forward.address();
        let apply = format!("apply-config --insecure -e {port} -n {port} --file {CONFIG}");
        let configured = journal.until(|seen| seen.is_past(node, Stage::Configured).then_some(()));
        tokio::select! {
            () = configured => Ok(()),
            applied = self.insist(&apply, journal) => {
                applied.map(drop).with_context(|| format!("{node} refuses its configuration"))
            }
        }
    }

    /// Starts etcd on this control plane, and returns the way into its Kubernetes API.
    pub async fn bootstrap(&self, journal: &Journal) -> Result<Credentials> {
        // Talos refuses the call until both hold. If they are long in coming, that is evidence.
        let (node, stages) = (self.node, [Stage::StorageReady, Stage::TimeSynced]);
        let all_past = |stages: &[Stage], seen: &Timeline| {
            (stages.iter().all(|stage| seen.is_past(node, *stage))).then_some(())
        };
        journal
            .until(|seen| all_past(&[Stage::Configured], seen))
            .await;
        drop(timeout(PATIENCE, journal.until(|seen| all_past(&stages, seen))).await);
        self.insist("bootstrap", journal).await?;
        Credentials::read(&self.insist("kubeconfig -", journal).await?)
    }

    /// A member joins as a learner, and its Node can be Ready before it has a vote.
    pub async fn until_etcd_has(&self, voters: usize, journal: &Journal) -> Result<()> {
        // The last column says whether a member is a learner.
        let votes = |member: &&str| member.trim_end().ends_with(" false");
        while self
            .insist("etcd members", journal)
            .await?
            .lines()
            .filter(votes)
            .count()
            < voters
        {
            sleep(RETRY).await;
        }
        Ok(())
    }

    /// Hands a running node the configuration in its directory.
    pub async fn reconfigure(&self, journal: &Journal) -> Result<()> {
        let apply = format!("apply-config --mode no-reboot --file {CONFIG}");
        self.insist(&apply, journal).await.map(drop)
    }

    pub async fn restart_kubelet(&self, journal: &Journal) -> Result<()> {
        (self.insist("service kubelet restart", journal).await).map(drop)
    }

    /// Returns once Talos has begun to.
    pub async fn shut_down(&self) -> Result<()> {
        self.call("shutdown --force --wait=false").await.map(drop)
    }

    /// What its resources say is amiss, or that its API is closed.
    pub async fn troubles(&self) -> Vec<Event> {
        if let Err(error) = self.network.try_connect(endpoint(self.node)).await {
            let text = format!("the Talos API, port {PORT}, is closed: {error}");
            return vec![Event::log_error(self.node, "talosctl", text)];
        }
        let listing = self.get("machinestatus").await.unwrap_or_default();
        resources::events(self.node, &listing)
    }

    /// The static pods that are defined, and a listing of the pods' log directories.
    pub async fn static_pods(&self) -> Result<(BTreeSet<String>, String)> {
        let defined = resources::ids(&self.get("staticpods").await?);
        Ok((defined, self.call("list /var/log/pods").await?))
    }

    pub async fn vip(&self) -> Option<Vip> {
        let operators = self.get("operatorspecs").await.ok()?;
        resources::vip(&operators, &self.get("links").await.ok()?)
    }

    pub async fn holds(&self, address: Ipv4Addr) -> Result<bool> {
        let held = resources::ids(&self.get("addresses").await?);
        Ok(held.iter().any(|id| id.contains(&format!("/{address}/"))))
    }

    /// Those that say how far the boot has got.
    pub async fn resources(&self) -> Result<String> {
        let mut found = String::new();
        for kind in resources::KINDS {
            match self.get(kind).await {
                Ok(listing) => found += &listing,
                Err(error) if found.is_empty() => return Err(error),
                // Not every version has every kind.
                Err(_) => {}
            }
        }
        Ok(found)
    }

    pub async fn pod_logs(&self) -> Result<String> {
        let archive = self.dir.join("pods.tar.gz");
        let mut copy = self.talosctl.command(&self.dir);
        copy.args(["--talosconfig", TALOSCONFIG, "copy", "/var/log/pods", "-"])
            .stdout(File::create(&archive)?)
            .stderr(Stdio::null());
        let status = copy.status().await?;
        ensure!(status.success(), "talosctl copy failed ({status})");
        pod_logs::tails(File::open(archive)?)
    }

    /// Tries until Talos accepts, or calls the request itself wrong. Other refusals become evidence.
    async fn insist(&self, arguments: &str, journal: &Journal) -> Result<String> {
        loop {
            while self.network.try_connect(endpoint(self.node)).await.is_err() {
                sleep(POLL).await;
            }
            match self.call(arguments).await {
                Ok(answer) => return Ok(answer),
                Err(refusal) if says(&refusal, &[DONE_ALREADY]) => return Ok(String::new()),
                Err(refusal) if says(&refusal, &FINAL_REFUSALS) => return Err(refusal),
                Err(refusal) => journal.record(Event::log_error(
                    self.node,
                    "talosctl",
                    format!("{refusal:#}"),
                )),
            }
            sleep(RETRY).await;
        }
    }

    async fn get(&self, kind: &str) -> Result<String> {
        self.call(&format!("get {kind} --output json")).await
    }

    async fn call(&self, arguments: &str) -> Result<String> {
        let verb = arguments.split(' ').next().unwrap_or_default();
        let arguments = format!("{arguments} --talosconfig {TALOSCONFIG}");
        let answer = self.talosctl.run(&self.dir, &arguments).await;
        answer.with_context(|| verb.to_owned())
    }
}

fn says(refusal: &Error, phrases: &[&str]) -> bool {
    let text = format!("{refusal:#}");
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn endpoint(node: NodeId) -> SocketAddrV4 {
    SocketAddrV4::new(address_of(node), PORT)
}
