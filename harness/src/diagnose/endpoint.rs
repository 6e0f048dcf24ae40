//! A node does not get through to its API server. Its kubelet's errors say how far each try got.

use std::{net::SocketAddr, time::Duration};

use super::{Case, Explanation, list, quote};
use crate::{
    observe::Complaint,
    terms::{Cause, Cluster, Stage},
};

/// Where a request ended, in the order of a connection's steps.
#[derive(Clone, Copy, PartialEq)]
enum Failure {
    NoSuchName,
    NoRoute,
    NoConnection,
    NoHandshake,
    UnknownAuthority,
    OtherName,
}

/// In the words of Go's own libraries, which every Kubernetes client passes on.
const FAILURES: [(&str, Failure); 9] = [
    ("no such host", Failure::NoSuchName),
    ("connect: no route to host", Failure::NoRoute),
    ("connect: connection refused", Failure::NoConnection),
    ("i/o timeout", Failure::NoConnection),
    ("TLS handshake timeout", Failure::NoHandshake),
    ("signed by unknown authority", Failure::UnknownAuthority),
    ("x509: certificate is valid for", Failure::OtherName),
    ("x509: certificate is not valid for any", Failure::OtherName),
    ("doesn't contain any IP SANs", Failure::OtherName),
];

/// A request to an API server that got no answer.
struct Attempt<'a> {
    complaint: &'a Complaint,
    /// The host and port of its URL.
    server: &'a str,
    /// What a failed dial was to.
    dialled: Option<SocketAddr>,
    failure: Failure,
}

pub fn unreached(case: &Case) -> Option<Explanation> {
    (case.stage == Stage::ApiReached).then_some(())?;
    let attempts = Vec::from_iter(case.complaints().filter_map(Attempt::read));
    let standing = case.standing();
    let is_distrusted = standing.is_some_and(|it| it.state.trusts_cluster == Some(false));
    let Some(latest) = attempts.first() else {
        // In a lab the node itself will say so, if it gets that far.
        return (is_distrusted && case.timeline.outsider.is_some())
            .then(|| wrong_authority(case, Vec::new()))?;
    };
    let alike = Vec::from_iter(attempts.iter().filter(|it| it.failure == latest.failure));
    let after = |moment: Duration| {
        let times = |it: &&Attempt| {
            usize::from(it.complaint.seen.last > moment)
                + usize::from(it.complaint.seen.twice_after(moment))
        };
        alike.iter().map(times).sum::<usize>()
    };
    let clearest = alike.iter().min_by_key(|it| it.complaint.text.len())?;
    let (server, mut evidence) = (latest.server, vec![quote(clearest.complaint)]);
    let mut conclusive = after(case.since.wait) >= 2;
    let (cause, remedy) = match latest.failure {
        Failure::UnknownAuthority => {
            return wrong_authority(case, evidence).map(|it| Explanation { conclusive, ..it });
        }
        Failure::OtherName => (
            Cause::EndpointNotInCertificate,
            format!(
                "add the host of {server} to the API server's certificate (Talos: cluster.apiServer.certSANs; Kamaji: spec.networkProfile.certSANs), or join by a name that it has"
            ),
        ),
        Failure::NoSuchName => (
            Cause::EndpointNameUnknown,
            format!(
                "make the host of {server} known to the node, by a DNS record, its full name or a host entry (Talos: machine.network.extraHostEntries)"
            ),
        ),
        Failure::NoRoute | Failure::NoConnection | Failure::NoHandshake => {
            // An API server that is down gives the same errors. A management cluster's endpoint can
            // be a VIP that is changing hands, which muster's own way in does not pass.
            let seen =
                standing.filter(|_| case.boot.is_some_and(|it| it.cluster == Cluster::Tenant))?;
            let advertised = seen.state.advertised.as_ref()?;
            let is_bracketed = |it: &&Attempt| {
                let seen_at = it.complaint.seen;
                [seen_at.first, seen_at.last]
                    .iter()
                    .any(|at| (seen.when.first..seen.when.last).contains(at))
            };
            (alike.iter().any(is_bracketed) && case.timeline.outsider.is_none()).then_some(())?;
            evidence.push(format!("{}: its API server answered muster before and after that, and gives {} as its address", case.cluster()?, list(advertised)));
            conclusive &= after(seen.when.first.max(case.since.wait)) >= 2
                && seen.when.twice_after(case.since.wait);
            let is_elsewhere = latest
                .dialled
                .is_some_and(|to| !advertised.contains(&to.ip().to_string()));
            match latest.failure {
                Failure::NoHandshake => {
                    // An API server that is short of processor time does the same for a while.
                    conclusive = false;
                    (
                        Cause::HandshakeStalls,
                        format!(
                            "small packets reach {server} and large ones seem not to: compare the MTU along the way, with ping -M do -s 1472"
                        ),
                    )
                }
                _ if is_elsewhere => (
                    Cause::EndpointWrongAddress,
                    format!(
                        "give the node an endpoint that leads to {}, in place of {server}",
                        list(advertised)
                    ),
                ),
                _ => (
                    Cause::EndpointBlocked,
                    format!(
                        "let TCP from {} through to {server}, in each firewall and route between them",
                        case.name()
                    ),
                ),
            }
        }
    };
    Some(Explanation {
        cause,
        evidence,
        remedy,
        conclusive,
    })
}

fn wrong_authority(case: &Case, mut evidence: Vec<String>) -> Option<Explanation> {
    if case
        .standing()
        .is_some_and(|it| it.state.trusts_cluster == Some(false))
    {
        evidence.push(format!("{}: the authority in the node's configuration is none of those in its kube-root-ca.crt", case.cluster()?));
    }
    Some(Explanation {
        cause: Cause::WrongCa,
        evidence,
        remedy: "make the node's configuration from the cluster's own secrets; its authority is: \
                 kubectl -n kube-system get configmap kube-root-ca.crt -o 'jsonpath={.data.ca\\.crt}'".to_owned(),
        conclusive: false,
    })
}

impl<'a> Attempt<'a> {
    /// Go reports it as `Get "URL": ERROR`.
    fn read(complaint: &'a Complaint) -> Option<Attempt<'a>> {
        let (server, error) = complaint
            .text
            .split_once("\"https://")?
            .1
            .split_once("/api")?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".:-[]".contains(c);
        server.chars().all(is_plain).then_some(())?;
        let (_, failure) = *FAILURES.iter().find(|(words, _)| error.contains(words))?;
        let dial = error
            .split_once("dial tcp ")
            .and_then(|(_, rest)| rest.split_once(": "));
        let dialled: Option<SocketAddr> = dial.and_then(|(to, _)| to.parse().ok());
        // The same words also end a lookup or a read, and a local proxy hides the real error.
        let is_dial = [Failure::NoRoute, Failure::NoConnection].contains(&failure);
        (!is_dial || dialled.is_some_and(|to| !to.ip().is_loopback())).then_some(Attempt {
            complaint,
            server,
            dialled,
            failure,
        })
    }
}
