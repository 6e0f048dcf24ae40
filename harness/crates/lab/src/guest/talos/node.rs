//! A running Talos node, which `talosctl` reaches through a loopback port.

use std::{
    fs::File,
    net::{Ipv4Addr, SocketAddrV4},
    path::PathBuf,
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Error, Result, ensure};
use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use muster_collect::{
    joins::watch_tokens,
    process,
    talos::{Talosctl, pod_logs, resources},
};
use muster_core::{
    Event, NodeId, Stage, Timeline,
    state::{StaticPods, Vip},
};
use muster_images::{Schematic, TalosVersion};
use serde_json::json;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::{clock, install};
use crate::{
    cluster::{ClusterApi, kubeconfig::Credentials},
    guest::{GuestEnv, GuestNode, Machine, ManagementSecrets, os::static_pods},
    host::{peer, private},
    net::{Forward, address::address_of},
    vm::Vm,
};

const PORT: u16 = 50000;
/// A node's configuration, in its directory.
pub const CONFIG: &str = "machine-config.yaml";
/// How long a panicking kernel gets to print the rest.
const BACKTRACE_TIME: Duration = Duration::from_millis(500);
const TALOSCONFIG: &str = "talosconfig";

const POLL: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);

/// An earlier try worked, and its answer was lost.
const DONE_ALREADY: &str = "code = AlreadyExists";
const FINAL_REFUSALS: [&str; 3] = [
    "code = InvalidArgument",
    "failed to parse config",
    "error validating installer image",
];
/// Talos answers a request to upgrade only once it has the installer, and tries that long to pull it.
const PULL_LIMIT: Duration = Duration::from_secs(21 * 60);

pub struct TalosNode {
    talosctl: Talosctl,
    vm: Arc<Vm>,
    env: GuestEnv,
    node: NodeId,
    dir: PathBuf,
    forward: Forward,
    schematic: Option<Schematic>,
    has_discovery: bool,
}

impl TalosNode {
    /// Writes an administrator's talosconfig into the node's `dir`, and sends nothing yet.
    pub async fn open(
        talosctl: &Talosctl,
        machine: &Machine<'_>,
        vm: Arc<Vm>,
        env: GuestEnv,
    ) -> Result<TalosNode> {
        let (node, dir) = (machine.spec, &machine.dir);
        let (_, server) = watch::channel(Some(endpoint(node.id)));
        // In maintenance mode, Talos takes a configuration from anyone.
        let forward = env.network.forward_for(peer::is_this_user, server).await?;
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
        Ok(TalosNode {
            talosctl: talosctl.clone(),
            vm,
            env,
            node: node.id,
            dir: dir.to_owned(),
            forward,
            schematic: node.iso.clone().and_then(|it| it.schematic),
            has_discovery: node.join.services.has_discovery,
        })
    }

    /// Gives the node its configuration in maintenance mode, unless it has one from an earlier boot.
    async fn configure(&self) -> Result<()> {
        let node = self.node;
        let port = self.forward.address();
        let apply = format!("apply-config --insecure -e {port} -n {port} --file {CONFIG}");
        let configured = self
            .env
            .journal
            .until(|seen| seen.is_past(node, Stage::Configured).then_some(()));
        tokio::select! {
            () = configured => Ok(()),
            applied = self.call_until_accepted(&apply) => {
                applied.map(drop).with_context(|| format!("{node} refuses its configuration"))
            }
        }
    }

    /// Starts etcd on this control plane, and returns the way into its Kubernetes API.
    async fn start_etcd(&self) -> Result<Credentials> {
        // Talos refuses the call until both hold. If they are long in coming, that is evidence.
        let (node, stages) = (self.node, [Stage::StorageReady, Stage::TimeSynced]);
        let all_past = |stages: &[Stage], seen: &Timeline| {
            (stages.iter().all(|stage| seen.is_past(node, *stage))).then_some(())
        };
        self.env
            .journal
            .until(|seen| all_past(&[Stage::Configured], seen))
            .await;
        drop(
            timeout(
                PATIENCE,
                self.env.journal.until(|seen| all_past(&stages, seen)),
            )
            .await,
        );
        self.call_until_accepted("bootstrap").await?;
        Credentials::read(&self.call_until_accepted("kubeconfig -").await?)
    }

    /// Tries until Talos accepts, or calls the request itself wrong. Other refusals become evidence.
    async fn call_until_accepted(&self, arguments: &str) -> Result<String> {
        loop {
            while self
                .env
                .network
                .try_connect(endpoint(self.node))
                .await
                .is_err()
            {
                sleep(POLL).await;
            }
            match self.call(arguments).await {
                Ok(answer) => return Ok(answer),
                Err(refusal) if says(&refusal, &[DONE_ALREADY]) => return Ok(String::new()),
                Err(refusal) if says(&refusal, &FINAL_REFUSALS) => return Err(refusal),
                Err(refusal) => self.env.journal.record(Event::log_error(
                    self.node,
                    "talosctl",
                    format!("{refusal:#}"),
                )),
            }
            sleep(RETRY).await;
        }
    }

    async fn check_open(&self) -> Result<()> {
        let connected = self.env.network.try_connect(endpoint(self.node)).await;
        (connected.map(drop)).with_context(|| format!("the Talos API, port {PORT}, is closed"))
    }

    async fn get(&self, kind: &str) -> Result<String> {
        self.call(&format!("get {kind} --output json")).await
    }

    async fn call(&self, arguments: &str) -> Result<String> {
        let verb = arguments.split(' ').next().unwrap_or_default();
        let arguments = format!("{arguments} --talosconfig {TALOSCONFIG}");
        let limit = if verb == "upgrade" {
            PULL_LIMIT
        } else {
            process::BRIEF
        };
        let answer = self.talosctl.run_within(limit, &self.dir, &arguments).await;
        answer.with_context(|| verb.to_owned())
    }
}

#[async_trait]
impl GuestNode for TalosNode {
    /// Configures the node, and halts it if its kernel panics: Talos would restart it without a word.
    async fn attend_boot(&self) -> Result<()> {
        let halt = async {
            let panicked = |seen: &Timeline| seen.has_panicked(self.node).then_some(());
            self.env.journal.until(panicked).await;
            sleep(BACKTRACE_TIME).await;
            self.vm.pause().await
        };
        tokio::try_join!(self.configure(), halt).map(drop)
    }

    async fn set_clock(&self) -> Result<()> {
        clock::set(&self.env.network, self.node).await
    }

    /// The installed system stays, as a node that boots directly could not install another.
    async fn reset(&self, is_graceful: bool) -> Result<()> {
        let reset = format!(
            "reset --graceful={is_graceful} --reboot --system-labels-to-wipe STATE,EPHEMERAL --wait=false"
        );
        self.call_until_accepted(&reset).await.map(drop)
    }

    async fn upgrade(&self, release: TalosVersion) -> Result<()> {
        let image = install::installer(release, self.schematic.as_ref());
        // From v1.13, talosctl would drain the node itself, by dialling a lab address from the host.
        let is_newer = self.call("upgrade --help").await?.contains("--legacy");
        let by_node = if is_newer {
            "--legacy --drain=false"
        } else {
            ""
        };
        let upgrade = format!("upgrade --image {image} --wait=false {by_node}");
        self.call_until_accepted(&upgrade).await.map(drop)
    }

    /// Talos has no other way to that than to shut down.
    async fn flush_disk(&self) -> Result<()> {
        let ended = self.vm.expect_end();
        self.call("shutdown --force --wait=false").await?;
        ended.await;
        Ok(())
    }

    async fn static_pods(&self) -> Result<StaticPods> {
        let defined = resources::ids(&self.get("staticpods").await?);
        Ok(static_pods(
            self.node,
            &defined,
            &self.call("list /var/log/pods").await?,
        ))
    }

    fn client_config(&self) -> Option<(&'static str, PathBuf)> {
        Some(("TALOSCONFIG", self.dir.join(TALOSCONFIG)))
    }

    async fn bootstrap(&self, _secrets: &ManagementSecrets) -> muster_core::Result<Credentials> {
        self.env
            .phases
            .run("bootstrapping Talos", self.start_etcd())
            .await
    }

    /// Talos makes both itself.
    async fn provide_token(&self, api: &ClusterApi, _secrets: &ManagementSecrets) -> Result<()> {
        watch_tokens(api.client.clone())
            .until(|tokens| !tokens.is_empty())
            .await;
        Ok(())
    }

    /// Hands a running node the configuration in its directory.
    async fn reconfigure(&self) -> Result<()> {
        let apply = format!("apply-config --mode no-reboot --file {CONFIG}");
        self.call_until_accepted(&apply).await.map(drop)
    }

    async fn restart_kubelet(&self) -> Result<()> {
        (self.call_until_accepted("service kubelet restart").await).map(drop)
    }

    async fn pod_logs(&self) -> Result<String> {
        // No pod can have run, and the node's API may be closed.
        if !self
            .env
            .journal
            .read(|seen| seen.is_past(self.node, Stage::StorageReady))
        {
            return Ok(String::new());
        }
        let archive = self.dir.join("pods.tar.gz");
        let mut copy = self.talosctl.command(&self.dir);
        copy.args(["--talosconfig", TALOSCONFIG, "copy", "/var/log/pods", "-"])
            .stdout(File::create(&archive)?)
            .stderr(Stdio::null());
        let status = copy.status().await?;
        ensure!(status.success(), "talosctl copy failed ({status})");
        pod_logs::tails(File::open(archive)?)
    }

    /// Those that say how far the boot has got.
    async fn resources(&self) -> Result<String> {
        self.check_open().await?;
        let mut found = String::new();
        for kind in resources::KINDS
            .into_iter()
            .chain(self.has_discovery.then_some("members"))
        {
            match self.get(kind).await {
                Ok(listing) => found += &listing,
                Err(error) if found.is_empty() => return Err(error),
                // Not every version has every kind.
                Err(_) => {}
            }
        }
        Ok(found)
    }

    /// What its resources say is amiss, or that its API is closed.
    async fn problems(&self) -> Vec<Event> {
        if let Err(error) = self.check_open().await {
            return vec![Event::log_error(
                self.node,
                "talosctl",
                format!("{error:#}"),
            )];
        }
        let listing = self.get("machinestatus").await.unwrap_or_default();
        let mut events = resources::events(self.node, &listing);
        if self.has_discovery
            && let Ok(listing) = self.get("members").await
        {
            events.push(resources::members(self.node, &listing));
        }
        events
    }

    async fn vip(&self) -> Option<Vip> {
        let operators = self.get("operatorspecs").await.ok()?;
        resources::vip(&operators, &self.get("links").await.ok()?)
    }

    async fn holds(&self, address: Ipv4Addr) -> Result<bool> {
        let held = resources::ids(&self.get("addresses").await?);
        Ok(held.iter().any(|id| id.contains(&format!("/{address}/"))))
    }

    /// A member joins as a learner, and its Node can be Ready before it has a vote.
    async fn until_etcd_has(&self, voters: u8) -> Result<()> {
        // The last column says whether a member is a learner.
        let votes = |member: &&str| member.trim_end().ends_with(" false");
        while self
            .call_until_accepted("etcd members")
            .await?
            .lines()
            .filter(votes)
            .count()
            < voters.into()
        {
            sleep(RETRY).await;
        }
        Ok(())
    }
}

fn says(refusal: &Error, phrases: &[&str]) -> bool {
    let text = format!("{refusal:#}");
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn endpoint(node: NodeId) -> SocketAddrV4 {
    SocketAddrV4::new(address_of(node), PORT)
}
