//! The evidence that does not stream out by itself, and has to be fetched.

use std::{fs, time::Duration};

use futures::future::join_all;

use super::Lab;
use crate::guest::debian;

/// A node in trouble may never answer, and an interrupted run must end promptly.
const LIMIT: Duration = Duration::from_secs(5);

impl Lab {
    /// Saves the end of every container's log, from each node that still answers.
    pub async fn save_pod_logs(&self) {
        let save = self.nodes.running().into_iter().map(async |(node, vm)| {
            let logs = tokio::time::timeout(LIMIT, vm.run(debian::POD_LOGS))
                .await
                .ok()?
                .ok();
            let logs = logs.filter(|logs| !logs.is_empty())?;
            fs::write(
                self.site.evidence.join(node.to_string()).join("pods.log"),
                logs,
            )
            .ok()
        });
        join_all(save).await;
    }
}
