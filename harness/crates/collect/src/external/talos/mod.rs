//! Asks running Talos nodes how far they are, through `talosctl`. An `os:reader` may make every call.

mod config;

use std::{env, path::PathBuf};

use anyhow::{Result, anyhow};
use futures::{StreamExt, TryFutureExt, stream};
use jiff::Timestamp;
use muster_core::{
    Stage,
    survey::{Document, Machine},
};
use rustix::fs::{Access, access};
use tempfile::TempDir;

use super::{Gaps, Gathering};
use crate::{
    process,
    talos::{Talosctl, resources},
};
pub use config::Talosconfig;

const NODES_AT_ONCE: usize = 8;

struct Caller<'a> {
    talosctl: Talosctl,
    home: TempDir,
    config: &'a Talosconfig,
}

/// What one node has answered.
struct Answers {
    listing: String,
    /// Each log's name and text.
    logs: Vec<(&'static str, String)>,
}

/// Adds each node that answers. `fallback` is awaited only if there is no talosctl on `PATH`.
pub async fn ask(
    config: &Talosconfig,
    fallback: impl Future<Output = Result<PathBuf>>,
    into: &mut Gathering<'_>,
) {
    let caller = match Caller::new(config, fallback).await {
        Ok(caller) => caller,
        Err(error) => return into.gaps.failed("the Talos nodes", format!("{error:#}")),
    };
    let ask = async |node: &String| {
        let mut gaps = Gaps::default();
        (node.clone(), caller.examine(node, &mut gaps).await, gaps)
    };
    let mut answers = stream::iter(&config.nodes).map(ask).buffered(NODES_AT_ONCE);
    while let Some((node, answers, gaps)) = answers.next().await {
        into.gaps.absorb(gaps);
        let Some(Answers { listing, logs }) = answers else {
            continue;
        };
        add_machine(&node, &listing, into);
        for (name, text) in &logs {
            (into.on_log)(&Document {
                name,
                node: Some(&node),
                text,
            });
        }
    }
}

/// `listing` has the resources of the node that talosctl knows as `address`.
pub(super) fn add_machine(address: &str, listing: &str, into: &mut Gathering) {
    let Some(machine) = resources::machine(listing) else {
        return;
    };
    let name = machine.name.unwrap_or_else(|| address.to_owned());
    let uptime = machine
        .booted
        .and_then(|at| Timestamp::now().duration_since(at).try_into().ok());
    let troubles = resources::troubles(listing).collect();
    into.survey.names.insert(address.to_owned(), name.clone());
    into.survey.nodes.entry(name).or_default().machine = Some(Machine {
        needs: machine.needs,
        uptime,
        troubles,
    });
    let text = &resources::failed_volumes(listing)
        .collect::<Vec<_>>()
        .join("\n\n");
    (into.on_log)(&Document {
        name: "volumes",
        node: Some(address),
        text,
    });
}

impl<'a> Caller<'a> {
    async fn new(
        config: &'a Talosconfig,
        fallback: impl Future<Output = Result<PathBuf>>,
    ) -> Result<Caller<'a>> {
        config.check_login()?;
        // The user's own is the likelier to fit their nodes, and needs no download.
        let binary = match on_path() {
            Some(binary) => binary,
            None => fallback.await?,
        };
        Ok(Caller {
            talosctl: Talosctl(binary),
            home: tempfile::tempdir()?,
            config,
        })
    }

    async fn examine(&self, node: &str, gaps: &mut Gaps) -> Option<Answers> {
        let mut listing = String::new();
        for kind in resources::KINDS.into_iter().chain(["nodename"]) {
            let get = ["get", kind, "--output", "json"];
            let what = format!("the Talos node {node}");
            listing += &gaps.check(&what, self.call(node, &get).err_into()).await?;
        }
        let Some(machine) = resources::machine(&listing) else {
            let why = "talosctl printed no machine status";
            gaps.failed(&format!("the Talos node {node}"), why);
            return None;
        };
        let mut logs = Vec::new();
        let has_kubelet = |stage| stage >= Stage::KubeletStarted;
        for (log, arguments, exists) in [
            ("kernel", &["dmesg"][..], machine.needs.is_some()),
            (
                "kubelet",
                &["logs", "kubelet"],
                machine.needs.is_some_and(has_kubelet),
            ),
        ] {
            let what = format!("the {log} log of {node}");
            if exists
                && let Some(text) = gaps
                    .check(&what, self.call(node, arguments).err_into())
                    .await
            {
                logs.push((log, text));
            }
        }
        Some(Answers { listing, logs })
    }

    async fn call(&self, node: &str, arguments: &[&str]) -> Result<String> {
        let mut command = self.talosctl.command(self.home.path());
        command.args(arguments).args(self.config.flags(node));
        let answer = process::output(&mut command, process::BRIEF).await;
        answer.map_err(|error| {
            let words = format!("{error:#}");
            anyhow!(words.split_whitespace().collect::<Vec<_>>().join(" "))
        })
    }
}

fn on_path() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let mut programs = env::split_paths(&path).map(|dir| dir.join("talosctl"));
    programs.find(|it| it.is_absolute() && it.is_file() && access(it, Access::EXEC_OK).is_ok())
}
