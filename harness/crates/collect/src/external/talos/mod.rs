//! Asks running Talos nodes how far they are, through `talosctl`. An `os:reader` may make every call.

mod config;

use std::{env, path::PathBuf};

use anyhow::{Result, anyhow};
use futures::{StreamExt, TryFutureExt, stream};
use muster_core::Stage;
use rustix::fs::{Access, access};
use tempfile::TempDir;

use super::{Gaps, NODE, NodeFacts, Position, log::Log};
use crate::{
    process,
    talos::{Talosctl, resources},
};
pub use config::Talosconfig;

const NODES_AT_ONCE: usize = 8;
/// A node that booted more recently may just be on its way.
const PATIENCE_S: i64 = 60;

struct Caller<'a> {
    talosctl: Talosctl,
    home: TempDir,
    config: &'a Talosconfig,
}

/// Each node that answers. `fallback` is awaited only if there is no talosctl on `PATH`.
pub async fn node_facts(
    config: &Talosconfig,
    fallback: impl Future<Output = Result<PathBuf>>,
    gaps: &mut Gaps,
) -> Vec<NodeFacts> {
    let caller = match Caller::new(config, fallback).await {
        Ok(caller) => caller,
        Err(error) => {
            gaps.failed("the Talos nodes", format!("{error:#}"));
            return Vec::new();
        }
    };
    let ask = async |node: &String| {
        let mut gaps = Gaps::default();
        (caller.examine(node, &mut gaps).await, gaps)
    };
    let answers = stream::iter(&config.nodes).map(ask).buffered(NODES_AT_ONCE);
    let (node_facts, own): (Vec<_>, Vec<Gaps>) = answers.unzip().await;
    gaps.0.extend(own.into_iter().flat_map(|it| it.0));
    node_facts.into_iter().flatten().collect()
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

    async fn examine(&self, node: &str, gaps: &mut Gaps) -> Option<NodeFacts> {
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
        let mut facts = NodeFacts::named(machine.name.as_deref().unwrap_or(node));
        facts.is_live = true;
        let mut logged = None;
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
            let read = async { Ok(Log::read(self.call(node, arguments).await?.as_bytes())?) };
            if exists && let Some(log) = gaps.check(&what, read).await {
                logged = Position::further(logged, log.position);
                facts.log_errors.extend(log.log_errors);
            }
        }
        facts.log_errors.extend(resources::events(NODE, &listing));
        (facts.log_errors).extend(resources::failed_volumes(NODE, &listing));
        let mut position = position(machine.needs, logged);
        let age = machine
            .booted
            .map(|at| jiff::Timestamp::now().as_second() - at.as_second());
        position.is_held &= !age.is_some_and(|age| (0..PATIENCE_S).contains(&age));
        facts.position = Some(position);
        Some(facts)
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

/// The resources say how things are now. The logs reach back, but only they show the stages
/// between a kubelet's start and its Node.
fn position(needs: Option<Stage>, logged: Option<Position>) -> Position {
    let is_on_the_way = |stage| (Stage::ApiReached..Stage::Ready).contains(&stage);
    let on_the_way = logged.filter(|it| it.needs.is_some_and(is_on_the_way));
    match needs {
        None => Position::past(Stage::Ready),
        Some(Stage::ApiReached) => on_the_way.unwrap_or(Position::past(Stage::KubeletStarted)),
        // A kubelet that gets no certificate exits after five minutes.
        Some(stage @ Stage::KubeletStarted) => {
            (on_the_way.filter(|it| it.is_held)).unwrap_or(Position::held_at(stage))
        }
        Some(stage) => Position::held_at(stage),
    }
}

fn on_path() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let mut programs = env::split_paths(&path).map(|dir| dir.join("talosctl"));
    programs.find(|it| it.is_absolute() && it.is_file() && access(it, Access::EXEC_OK).is_ok())
}
