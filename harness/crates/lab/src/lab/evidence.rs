//! The evidence that does not stream out by itself, and is fetched after the verdict.

use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::{
    FutureExt,
    future::{LocalBoxFuture, join_all},
};
use muster_collect::dump;
use muster_core::printable;

use super::Lab;
use crate::nodes::CONFIG;

/// A node or a cluster in trouble may never answer.
const LIMIT: Duration = Duration::from_secs(20);
const GAPS: &str = "not-collected.txt";

/// Each by its name.
type Files = Vec<(String, String)>;

struct Collector<'a> {
    dir: String,
    what: &'static str,
    fetch: LocalBoxFuture<'a, Result<Files>>,
}

impl Lab {
    /// Gives up on what is still missing when `hurry` ends. What could not be had is listed in the
    /// directory, and only a directory that cannot be written is an error.
    pub async fn collect_evidence(&self, hurry: impl Future<Output = ()>) -> Result<()> {
        let patience = tokio::time::timeout(LIMIT, hurry).map(drop);
        let (files, gaps) = gather(self.collectors(), patience).await;
        // Only now, as one collector learns the secrets that another's file holds.
        let evidence = &self.context.evidence;
        (files.iter()).try_for_each(|(name, text)| evidence.save(name, text))?;
        if gaps.is_empty() {
            Ok(())
        } else {
            evidence.save(GAPS, &gaps)
        }
    }

    fn collectors(&self) -> Vec<Collector<'_>> {
        let mut all = Vec::new();
        for (cluster, api) in self.clusters() {
            all.extend(dump::KINDS.map(|kind| Collector {
                dir: cluster.to_string(),
                what: kind,
                fetch:
                    dump::fetch(&api.client, kind, &self.context.evidence.redactor).boxed_local(),
            }));
        }
        for handle in self.nodes.running() {
            let mut add = |what: &'static str, fetch: LocalBoxFuture<'static, Result<String>>| {
                let named = move |text: String| {
                    Vec::from_iter((!text.is_empty()).then(|| (what.to_owned(), text)))
                };
                let (dir, fetch) = (handle.node.to_string(), fetch.map(move |it| it.map(named)));
                all.push(Collector {
                    dir,
                    what,
                    fetch: fetch.boxed_local(),
                });
            };
            let (os, nodes, node) = (handle.os.clone(), self.nodes.clone(), handle.node);
            add("pods.log", async move { os.pod_logs().await }.boxed_local());
            let os = handle.os.clone();
            add(
                "resources.json",
                async move { os.resources().await }.boxed_local(),
            );
            add(
                CONFIG,
                async move { nodes.unsaved_config(node).await }.boxed_local(),
            );
        }
        all
    }
}

/// Returns the files by their paths, and a line for each collector that failed.
async fn gather(
    collectors: Vec<Collector<'_>>,
    patience: impl Future<Output = ()>,
) -> (Files, String) {
    let patience = patience.shared();
    let outcomes = collectors.into_iter().map(async |it| {
        let outcome = tokio::select! {
            biased;
            files = it.fetch => files,
            () = patience.clone() => Err(anyhow!("no answer in time")),
        };
        (it.dir, it.what, outcome)
    });
    let (mut all, mut gaps) = (Files::new(), String::new());
    for (dir, what, outcome) in join_all(outcomes).await {
        match outcome {
            Ok(files) => all.extend(
                files
                    .into_iter()
                    .map(|(name, it)| (format!("{dir}/{name}"), it)),
            ),
            Err(why) => gaps += &format!("{dir}, {what}: {}\n", printable(&format!("{why:#}"))),
        }
    }
    (all, gaps)
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_collector_that_fails_or_hangs_costs_only_its_own_files() {
        let collector = |what, fetch| Collector {
            dir: "a".into(),
            what,
            fetch,
        };
        let slow = async {
            tokio::time::sleep(LIMIT / 2).await;
            Ok(vec![("b".to_owned(), "text".to_owned())])
        };
        let collectors = vec![
            collector("fails", ready(Err(anyhow!("refused"))).boxed_local()),
            collector("hangs", pending().boxed_local()),
            collector("works", slow.boxed_local()),
        ];
        let (files, gaps) = gather(collectors, tokio::time::sleep(LIMIT)).await;
        assert_eq!(files, [("a/b".to_owned(), "text".to_owned())]);
        assert_eq!(gaps, "a, fails: refused\na, hangs: no answer in time\n");
    }
}
