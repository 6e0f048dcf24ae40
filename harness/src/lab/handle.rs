//! What can be asked of one running node, whichever guest it runs.

use std::{collections::BTreeSet, fs, path::Path, sync::Arc};

use anyhow::Result;

use crate::{
    guest::{debian, talos::api::NodeApi},
    observe::{Journal, state::StaticPods},
    terms::NodeId,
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

    /// A kubelet makes a pod's log folder before anything else that could fail.
    pub async fn static_pods(&self) -> Result<StaticPods> {
        let (defined, log_folders) = match &self.talos {
            Some(api) => api.static_pods().await?,
            None => {
                let said = String::from_utf8(self.vm.run(debian::STATIC_PODS).await?)?;
                let files = said.lines().filter_map(|line| line.strip_suffix(".yaml"));
                (files.map(str::to_owned).collect(), said)
            }
        };
        let own = CONTROL_PLANE_PODS.map(str::to_owned).into_iter();
        let defined = BTreeSet::from_iter(own.filter(|pod| defined.contains(pod)));
        let has_logs = |pod: &&String| log_folders.contains(&format!("_{pod}-{}_", self.node));
        let started = defined.iter().filter(has_logs).cloned().collect();
        let lacks_etcd = self.talos.is_none() && !defined.is_empty() && !defined.contains("etcd");
        Ok(StaticPods {
            defined,
            started,
            lacks_etcd,
        })
    }

    /// Saves the containers' logs, and Talos's resources. The verdict stands without them.
    pub async fn save_evidence(&self, folder: &Path) {
        if let Some(api) = &self.talos {
            api.save_evidence(folder).await;
        } else if let Ok(logs) = self.vm.run(debian::POD_LOGS).await
            && !logs.is_empty()
        {
            drop(fs::write(folder.join("pods.log"), logs));
        }
    }
}
