//! Causes in the programs of a control plane.

use std::time::Duration;

use muster_core::{Cause, Cluster, Role, Stage, shell};

use crate::{
    case::{Case, Explanation, Join, shows},
    evidence::{Source, evidence, list, quote},
    remedy::Remedy,
};

/// A kubelet looks for static pods every 20 s, so this is two looks that it has missed.
const TWO_LOOKS: Duration = Duration::from_secs(45);

pub fn static_pods(case: &Case) -> Option<Explanation> {
    if case.stage != Stage::ApiReached {
        return None;
    }
    let seen = case.timeline.static_pods.get(&case.node)?;
    let (pods, node) = (&seen.state, case.node);
    let has_lasted = |from| seen.when.last.saturating_sub(from) >= TWO_LOOKS;
    // A kubelet that says why, or keeps stopping, has some other trouble.
    let has_reason = case.log_errors().any(|it| {
        let says = |phrase| it.text.contains(phrase);
        let has_exited = says("kubelet") && (says("exited with status") || says("restart forever"));
        says("Failed to admit pod") || (has_exited && it.seen.last > seen.when.first)
    });
    let is_idle = !pods.defined.is_empty() && pods.started.is_empty() && !has_reason;
    (is_idle && has_lasted(seen.when.first)).then(|| Explanation {
        cause: Cause::StaticPodsNotStarted,
        evidence: vec![
            evidence!(
                Source::Timeline,
                "the kubelet is healthy, and has reached no API server"
            ),
            evidence!(
                Source::Node(node),
                "these static pods are defined: {}",
                list(&pods.defined)
            ),
            evidence!(
                Source::Node(node),
                "/var/log/pods shows that none has been started, for {} s by now",
                (seen.when.last - seen.when.first).as_secs()
            ),
        ],
        remedy: format!(
            "why the kubelet missed them is not known, but a restart makes it look again; \
             on Talos: talosctl --nodes {node} service kubelet restart"
        )
        .into(),
        conclusive: has_lasted(seen.when.first.max(case.since.change)),
    })
}

/// Talos says that etcd waits in every new cluster, until its bootstrap, so that has to go on.
pub fn etcd(case: &Case) -> Option<Explanation> {
    if case.stage != Stage::ApiReached {
        return None;
    }
    let proof_on = |node| {
        let pods = case.timeline.static_pods.get(&node);
        if let Some(seen) = pods.filter(|it| it.state.lacks_etcd) {
            let line = evidence!(
                Source::Node(node),
                "its static pods are {}, and there is no etcd",
                list(&seen.state.defined)
            );
            return Some((line, seen.when.twice_after(case.since.wait)));
        }
        let mut log_errors = case.timeline.log_errors(node);
        let wait = log_errors.find(|it| shows(it, Cause::EtcdNotBootstrapped))?;
        Some((quote(wait), false))
    };
    // One that has its etcd is the first member, and the others are waiting for it.
    (case.timeline.control_planes()).try_for_each(|node| proof_on(node).map(drop))?;
    let (proof, conclusive) = proof_on(case.node)?;
    Some(Explanation {
        cause: Cause::EtcdNotBootstrapped,
        evidence: vec![
            evidence!(
                Source::Timeline,
                "the kubelet is healthy, and has reached no API server"
            ),
            proof,
        ],
        remedy: format!(
            "start etcd on one control plane; on Talos: talosctl --nodes {} bootstrap",
            case.node
        )
        .into(),
        conclusive,
    })
}

pub fn controller_manager(join: &Join) -> Option<Explanation> {
    let state = match join.stage {
        Stage::CsrApproved => "Pending",
        Stage::CsrIssued => "approved and not signed",
        _ => return None,
    };
    let crash = join.checks?.controller_manager.as_ref()?;
    let (namespace, pod) = crash.pod.split_once('/')?;
    let [namespace, pod] = [namespace, pod].map(shell::sanitized);
    Some(Explanation {
        cause: Cause::ControllerManagerDown,
        evidence: vec![
            evidence!(join.source(), "the CSR of {} is {state}", join.name),
            evidence!(
                Source::Pod(crash.pod.clone()),
                "kube-controller-manager exited with code {}, and {}",
                crash.exit_code,
                if crash.is_starting {
                    "is starting yet again"
                } else {
                    "does not run"
                }
            ),
        ],
        remedy: Remedy::kubectl(format!(
            "-n {namespace} logs {pod} -c kube-controller-manager --previous"
        ))
        .after("its log ends with the reason: "),
        conclusive: crash.is_looping && join.is_checked_afresh(),
    })
}

/// Talos passes over a VIP on a link that it lacks, and logs nothing.
pub fn vip(case: &Case) -> Option<Explanation> {
    // A control plane reaches its own API server without the VIP, and one that is still starting
    // that server is not held up by it.
    if case.stage != Stage::ApiReached || case.node.role != Role::Worker {
        return None;
    }
    let setting = case.boot?.setting.as_ref()?;
    let mut evidence = vec![evidence!(
        Source::NodeConfig,
        "the endpoint is {}, at {}",
        setting.endpoint,
        setting.address
    )];
    let failed_dial = case.log_error(&format!("{}:", setting.address));
    evidence.extend(failed_dial.map(quote));
    let (mut conclusive, mut real_link) = (true, None);
    for node in case.timeline.control_planes() {
        let seen = case.timeline.vips.get(&node)?;
        let vip = &seen.state;
        if vip.address != setting.address || vip.links.contains(&vip.link) {
            return None;
        }
        evidence.push(evidence!(
            Source::Node(node),
            "{} is a VIP on {}, which does not exist; its links are {}",
            vip.address,
            vip.link,
            list(&vip.physical_links)
        ));
        conclusive &= seen.when.twice_after(case.since.wait);
        real_link = vip.physical_links.first();
    }
    let real_link = real_link?;
    Some(Explanation {
        cause: Cause::VipWrongInterface,
        evidence,
        remedy: format!(
            "in machine.network.interfaces, move the VIP to `interface: {real_link}`, or to \
             `deviceSelector: {{physical: true}}`: talosctl --nodes \"$CONTROL_PLANES\" edit machineconfig"
        ).into(),
        conclusive,
    })
}

/// A worker cannot get further than all of the control planes that it joins.
pub fn broken_for_all(case: &Case) -> Option<Explanation> {
    let needs_them = [Stage::ApiReached, Stage::CsrApproved].contains(&case.stage);
    if case.node.role != Role::Worker || case.boot?.cluster != Cluster::Management || !needs_them {
        return None;
    }
    let explain = |node| {
        let plane = Case::of(case.timeline, node, case.since)?;
        let is_the_same_need = plane.stage.max(Stage::ApiReached) == case.stage;
        Some((
            plane.node,
            plane.stage,
            super::explain(&plane).filter(|_| is_the_same_need)?,
        ))
    };
    let all = case
        .timeline
        .control_planes()
        .map(explain)
        .collect::<Option<Vec<_>>>()?;
    let conclusive = all.iter().all(|(.., explanation)| explanation.conclusive);
    let (node, stage, mut root) = all.into_iter().next()?;
    let link = evidence!(
        Source::Timeline,
        "no control plane works; {node} is stuck at {stage}, as follows"
    );
    root.evidence.insert(0, link);
    Some(Explanation { conclusive, ..root })
}
