//! A running Debian node, which muster reaches through its guest agent.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use muster_core::{NodeId, state::StaticPods};

use crate::{
    cluster::{ClusterApi, kubeconfig::Credentials},
    guest::{GuestNode, ManagementSecrets, os::static_pods},
    template::fill,
    vm::Vm,
};

/// Steps the clock to the gateway's, as a restored node's has stood still.
const SET_CLOCK: &str = "read -r server </run/ntp-server && exec /usr/sbin/rdate -n -s $server";

/// Its supervisor starts it again.
const RESTART_KUBELET: &str = "killall kubelet; true";

const FLUSH_DISK: &str = "sync";

/// The definitions, an empty line, and the pods' log directories.
const STATIC_PODS: &str = "ls /etc/kubernetes/manifests; echo; ls /var/log/pods 2>/dev/null; true";

const LINK_LATE_MANIFESTS: &str = "ln -sfn manifests /etc/kubernetes/late-manifests";

/// Only a control plane whose etcd waits has the file.
const START_ETCD: &str = "cp /etc/kubernetes/etcd.yaml /etc/kubernetes/manifests";

const POD_LOGS: &str = "tail -v -n 200 /var/log/pods/*/*/*.log 2>/dev/null; true";

pub const JOIN_RBAC: &str = include_str!("../../../chart/files/join-rbac.yaml");

pub const BOOTSTRAP_TOKEN: &str = include_str!("../../../chart/files/bootstrap-token.yaml");

pub struct DebianNode {
    pub node: NodeId,
    pub vm: Arc<Vm>,
}

impl DebianNode {
    async fn run(&self, script: &'static str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.vm.run(script).await?).into_owned())
    }
}

#[async_trait]
impl GuestNode for DebianNode {
    async fn set_clock(&self) -> Result<()> {
        self.run(SET_CLOCK).await.map(drop)
    }

    async fn restart_kubelet(&self) -> Result<()> {
        self.run(RESTART_KUBELET).await.map(drop)
    }

    async fn flush_disk(&self) -> Result<()> {
        self.run(FLUSH_DISK).await.map(drop)
    }

    async fn static_pods(&self) -> Result<StaticPods> {
        let said = self.run(STATIC_PODS).await?;
        let files = said.lines().filter_map(|line| line.strip_suffix(".yaml"));
        let mut pods = static_pods(self.node, &files.map(str::to_owned).collect(), &said);
        pods.lacks_etcd = !pods.defined.is_empty() && !pods.defined.contains("etcd");
        Ok(pods)
    }

    async fn pod_logs(&self) -> Result<String> {
        self.run(POD_LOGS).await
    }

    async fn release_static_pods(&self) -> Result<()> {
        self.run(LINK_LATE_MANIFESTS).await.map(drop)
    }

    async fn release_etcd(&self) -> Result<()> {
        self.run(START_ETCD).await.map(drop)
    }

    /// Its static pods start the cluster by themselves.
    async fn bootstrap(&self, secrets: &ManagementSecrets) -> muster_core::Result<Credentials> {
        Ok(secrets.credentials("admin", Some("system:masters"))?)
    }

    async fn provide_token(&self, api: &ClusterApi, secrets: &ManagementSecrets) -> Result<()> {
        let token = &secrets.token;
        let values = [("TOKEN_ID", token.id()), ("TOKEN_SECRET", token.secret())];
        api.apply_all(JOIN_RBAC).await?;
        api.apply_all(&fill(BOOTSTRAP_TOKEN, &values)).await
    }

    /// After so long without a cluster, a kubelet rests up to a minute between tries.
    async fn hurry_kubelet(&self) -> Result<()> {
        self.restart_kubelet().await
    }
}
