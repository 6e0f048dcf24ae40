//! A kubelet will not start, or has no network for pods.

use std::time::Duration;

use muster_core::{Cause, LogError, Stage};

use crate::{Case, Explanation, quote};

/// A healthy node's network is ready within a third of this, under emulation.
const NETWORK_TIME: Duration = Duration::from_secs(30);

/// The steps of a kubelet's start that only its settings can fail, as it names them.
const SETTINGS: [&str; 5] = [
    "failed to parse kubelet flag",
    "failed to validate kubelet",
    "failed to load kubelet config",
    "failed to set feature gates",
    "invalid configuration",
];

pub fn refuses_to_start(case: &Case) -> Option<Explanation> {
    if case.stage != Stage::KubeletStarted {
        return None;
    }
    let is_exit = |it: &&LogError| it.text.contains("command failed");
    let is_of_settings = |it: &&LogError| SETTINGS.iter().any(|step| it.text.contains(step));
    // Talos sets some flags itself, and starts no kubelet if the configuration has one of them.
    let is_veto =
        |it: &&LogError| it.text.contains("extra arg \"") && it.text.contains("is not allowed");
    let exit = (case.log_errors().find(is_exit).filter(is_of_settings))
        .or_else(|| case.log_errors().find(is_veto))?;
    let (cause, what) = if exit.text.contains("unknown flag") {
        (
            Cause::KubeletFlagUnknown,
            "correct or remove that flag, which this kubelet does not have",
        )
    } else {
        (
            Cause::KubeletConfigInvalid,
            "correct the setting that the error names",
        )
    };
    Some(Explanation {
        cause,
        evidence: vec![quote(exit)],
        remedy: format!("{what} (Talos: machine.kubelet.extraArgs and extraConfig)"),
        conclusive: exit.seen.twice_after(case.since.wait),
    })
}

pub fn no_network(case: &Case) -> Option<Explanation> {
    if case.stage != Stage::Ready {
        return None;
    }
    if !case.join_checks()?.state.unready_pods.as_ref()?.is_empty() {
        return None;
    }
    let error = (case.lasting_log_errors()).find(|it| it.text.contains("NetworkPluginNotReady"))?;
    let has_lasted = error.seen.last >= case.boot?.last_advance() + NETWORK_TIME;
    if !has_lasted && case.timeline.external_name.is_none() {
        return None;
    }
    Some(Explanation {
        cause: Cause::CniMissing,
        evidence: vec![
            quote(error),
            format!("{}: no pod that could bring a CNI is starting on {}", case.cluster()?, case.name()),
        ],
        remedy: "install a CNI; if one is installed, see that it has a pod for this node: kubectl get daemonsets -A".to_owned(),
        // Whatever installs one may only be late.
        conclusive: false,
    })
}
