//! The evidence that does not stream out by itself, and has to be fetched.

use std::{fs, sync::mpsc, time::Duration};

use futures::future::join_all;

use super::Lab;
use crate::{guest::debian, observe::Event};

/// A node in trouble may never answer, and an interrupted run must end promptly.
const LIMIT: Duration = Duration::from_secs(5);

impl Lab {
    /// Saves the containers' logs, and Talos's resources, from each node that still answers.
    /// Returns what the resources say.
    pub async fn fetch_evidence(&self) -> Vec<Event> {
        // So that what came in time outlasts the limit.
        let (heard, events) = mpsc::channel();
        let save = self.nodes.running().into_iter().map(async |(node, vm)| {
            let folder = self.site.evidence.join(node.to_string());
            if let Some(api) = self.nodes.talos_api(node) {
                api.save_evidence(&folder, |event| drop(heard.send(event)))
                    .await;
            } else if let Ok(logs) = vm.run(debian::POD_LOGS).await
                && !logs.is_empty()
            {
                // The verdict stands without them.
                drop(fs::write(folder.join("pods.log"), logs));
            }
        });
        drop(tokio::time::timeout(LIMIT, join_all(save)).await);
        events.try_iter().collect()
    }
}
