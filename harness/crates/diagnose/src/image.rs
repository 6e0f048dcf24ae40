//! A node cannot pull an image that its next stage needs. The error ends with the step that failed.

use muster_core::{Cause, Role, Stage};

use crate::{Case, Explanation, list, quote};

/// In the order of trial: a lookup that times out also says `i/o timeout`.
const FAILURES: [(&[&str], Cause); 10] = [
    (&["429 Too Many Requests"], Cause::RegistryRateLimited),
    (&["toomanyrequests"], Cause::RegistryRateLimited),
    (&[": not found"], Cause::ImageNotFound),
    (&["manifest unknown"], Cause::ImageNotFound),
    (&["lookup ", "no such host"], Cause::RegistryUnreachable),
    (&["lookup ", "i/o timeout"], Cause::DnsUnreachable),
    (&["lookup ", "server misbehaving"], Cause::DnsUnreachable),
    (&["lookup ", "connection refused"], Cause::DnsUnreachable),
    (&["dial tcp"], Cause::RegistryUnreachable),
    (&["TLS handshake timeout"], Cause::RegistryUnreachable),
];

pub fn not_pulled(case: &Case) -> Option<Explanation> {
    let mut evidence = need(case)?;
    let is_pull = |text: &str| {
        ["failed to pull", "failed to resolve reference"]
            .iter()
            .any(|it| text.contains(it))
    };
    let pulls = || case.lasting_log_errors().filter(|it| is_pull(&it.text));
    let cause_of = |text: &str| {
        let fits = |(words, _): &&(&[&str], _)| words.iter().all(|word| text.contains(word));
        FAILURES.iter().find(fits).map(|(_, cause)| *cause)
    };
    let cause = cause_of(&pulls().next()?.text)?;
    let alike = || pulls().filter(|it| cause_of(&it.text) == Some(cause));
    evidence.push(quote(alike().min_by_key(|it| it.text.len())?));
    let remedy = match cause {
        Cause::RegistryRateLimited => {
            "log in to that registry, or pull through a mirror (Talos: machine.registries)"
        }
        Cause::ImageNotFound => {
            "correct the image's name or tag; a Kubernetes version has three parts, as in v1.34.3"
        }
        Cause::DnsUnreachable => {
            "let port 53 through, or name a resolver that answers (Talos: machine.network.nameservers)"
        }
        _ => {
            "open the way to that registry, or pull through a mirror (Talos: machine.registries.mirrors)"
        }
    };
    Some(Explanation {
        cause,
        evidence,
        remedy: remedy.to_owned(),
        // The others can pass by themselves, and a pull is tried again.
        conclusive: cause == Cause::ImageNotFound
            && alike().any(|it| it.seen.twice_after(case.since.wait)),
    })
}

/// What shows that the stage waits for an image. `None` if it does not.
fn need(case: &Case) -> Option<Vec<String>> {
    match case.stage {
        Stage::KubeletStarted => Some(Vec::new()),
        Stage::ApiReached if case.node.role == Role::ControlPlane => Some(Vec::new()),
        Stage::Ready => {
            let no_network = case.log_error("NetworkPluginNotReady")?;
            let pods = case
                .join_checks()?
                .state
                .unready_pods
                .as_ref()
                .filter(|it| !it.is_empty())?;
            let waiting = format!(
                "{}: these pods could bring a CNI, and are not ready: {}",
                case.cluster()?,
                list(pods)
            );
            Some(vec![quote(no_network), waiting])
        }
        _ => None,
    }
}
