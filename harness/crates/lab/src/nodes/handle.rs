//! What can be asked of one running node, whichever guest it runs.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::Result;
use muster_collect::Journal;
use muster_core::{NodeId, state::StaticPods};

use crate::{
    guest::{debian, talos::api::NodeApi},
    vm::Vm,
};

const CONTROL_PLANE_PODS: [&str; 4] = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
];

#[derive(Clone)]
pub struct Handle {
    pub node: NodeId,
    pub vm: Arc<Vm>,
    /// `None` unless the node runs Talos.
    pub talos: Option<Arc<NodeApi>>,
}

impl Handle {
    pub async fn restart_kubelet(&self, journal: &Journal) -> Result<()> {
        match &self.talos {
            Some(api) => api.restart_kubelet(journal).await,
            None => self.vm.run(debian::RESTART_KUBELET).await.map(drop),
        }
    }

    /// Gets the node ready to lose power. Talos has no other way to that than to shut down.
    pub async fn flush_disk(&self) -> Result<()> {
        let Some(api) = &self.talos else {
            return self.vm.run(debian::FLUSH_DISK).await.map(drop);
        };
        let ended = self.vm.expect_end();
        api.shut_down().await?;
        ended.await;
        Ok(())
    }

    /// A kubelet makes a pod's log directory before anything else that could fail.
    pub async fn static_pods(&self) -> Result<StaticPods> {
        let (defined, log_dirs) = match &self.talos {
            Some(api) => api.static_pods().await?,
            None => {
                let said = String::from_utf8(self.vm.run(debian::STATIC_PODS).await?)?;
                let files = said.lines().filter_map(|line| line.strip_suffix(".yaml"));
                (files.map(str::to_owned).collect(), said)
            }
        };
        let own = CONTROL_PLANE_PODS.map(str::to_owned).into_iter();
        let defined = BTreeSet::from_iter(own.filter(|pod| defined.contains(pod)));
        let has_logs = |pod: &&String| log_dirs.contains(&format!("_{pod}-{}_", self.node));
        let started = defined.iter().filter(has_logs).cloned().collect();
        let lacks_etcd = self.talos.is_none() && !defined.is_empty() && !defined.contains("etcd");
        Ok(StaticPods {
            defined,
            started,
            lacks_etcd,
        })
    }

    /// The end of each container's log.
    pub async fn pod_logs(&self) -> Result<String> {
        match &self.talos {
            Some(api) => api.pod_logs().await,
            None => Ok(String::from_utf8_lossy(&self.vm.run(debian::POD_LOGS).await?).into_owned()),
        }
    }
}
