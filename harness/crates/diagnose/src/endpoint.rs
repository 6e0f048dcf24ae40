//! A node does not get through to its API server. Its kubelet's errors say how far each try got.

use std::{net::SocketAddr, time::Duration};

use muster_core::{Cause, Cluster, LogError, Seen, Stage};

use crate::{Case, Explanation, list, quote};

const TRUST: &str = "make the node's configuration from the cluster's own secrets; its CA is: \
    kubectl -n kube-system get configmap kube-root-ca.crt -o 'jsonpath={.data.ca\\.crt}'";

/// Where a request ended, in the order of a connection's steps.
#[derive(Clone, Copy, PartialEq)]
enum Failure {
    NoResolver,
    NoSuchName,
    NoRoute,
    NoConnection,
    NoHandshake,
    UnknownCa,
    OtherName,
}

/// In the words of Go's own libraries, which every Kubernetes client passes on.
const FAILURES: [(&str, Failure); 9] = [
    ("no such host", Failure::NoSuchName),
    ("connect: no route to host", Failure::NoRoute),
    ("connect: connection refused", Failure::NoConnection),
    ("i/o timeout", Failure::NoConnection),
    ("TLS handshake timeout", Failure::NoHandshake),
    ("signed by unknown authority", Failure::UnknownCa),
    ("x509: certificate is valid for", Failure::OtherName),
    ("x509: certificate is not valid for any", Failure::OtherName),
    ("doesn't contain any IP SANs", Failure::OtherName),
];

/// A request to an API server that got no answer.
struct Attempt<'a> {
    log_error: &'a LogError,
    /// The host and port of its URL.
    server: &'a str,
    /// What a failed dial was to.
    dialled: Option<SocketAddr>,
    failure: Failure,
}

/// The latest attempt, and all that ended as it did.
struct Streak<'a> {
    latest: Attempt<'a>,
    alike: Vec<&'a LogError>,
}

pub fn unreached(case: &Case) -> Option<Explanation> {
    if case.stage != Stage::ApiReached {
        return None;
    }
    explain(case)
}

/// A node that has been in touch, and is no longer.
pub fn cut_off(case: &Case) -> Option<Explanation> {
    if !is_cut_off(case) {
        return None;
    }
    explain(case)
}

/// Whether the node's latest requests got no answer, whatever earlier ones got.
pub fn is_cut_off(case: &Case) -> bool {
    let is_in_doubt = match case.stage {
        Stage::Ready => case.timeline.is_silent(case.node),
        stage => stage > Stage::ApiReached,
    };
    // Outside a lab, nothing dates the last contact.
    is_in_doubt && case.timeline.external_name.is_none() && Streak::of(case).is_some()
}

fn explain(case: &Case) -> Option<Explanation> {
    let Some(streak) = Streak::of(case) else {
        // In a lab the node itself will say so, if it gets that far.
        let distrust = distrust(case).filter(|_| case.timeline.external_name.is_some())?;
        return Some(Explanation {
            cause: Cause::WrongCa,
            evidence: vec![distrust],
            remedy: TRUST.to_owned(),
            conclusive: false,
        });
    };
    let server = streak.latest.server;
    let mut evidence = streak.evidence();
    let (cause, remedy) = match streak.latest.failure {
        Failure::NoRoute | Failure::NoConnection | Failure::NoHandshake => {
            return on_the_way(case, &streak);
        }
        Failure::UnknownCa => {
            evidence.extend(distrust(case));
            (Cause::WrongCa, TRUST.to_owned())
        }
        Failure::OtherName => (
            Cause::EndpointNotInCertificate,
            format!(
                "join by a name that the API server's certificate has, or add the host of {server} \
                 to it (Talos: cluster.apiServer.certSANs; Kamaji: spec.networkProfile.certSANs)"
            ),
        ),
        Failure::NoResolver => (
            Cause::DnsUnreachable,
            "let port 53 through, or name a resolver that answers (Talos: machine.network.nameservers)".to_owned(),
        ),
        Failure::NoSuchName => (
            Cause::EndpointNameUnknown,
            format!(
                "make the host of {server} known to the node, by a DNS record, its full name or a \
                 host entry (Talos: machine.network.extraHostEntries)"
            ),
        ),
    };
    let conclusive = streak.is_twice_after(case.since.wait);
    Some(Explanation {
        cause,
        evidence,
        remedy,
        conclusive,
    })
}

/// An API server that is down gives the same errors, so it must be seen to work meanwhile.
fn on_the_way(case: &Case, streak: &Streak) -> Option<Explanation> {
    // A management cluster's endpoint can be a VIP that is changing hands, which muster bypasses.
    if case.boot?.cluster != Cluster::Tenant {
        return None;
    }
    let Seen { state, when } = case.join_checks()?;
    let (advertised, working) = (state.advertised.as_ref()?, when.first..when.last);
    let mut moments = streak
        .alike
        .iter()
        .flat_map(|it| [it.seen.first, it.seen.last]);
    if !moments.any(|at| working.contains(&at)) {
        return None;
    }

    let Attempt {
        server,
        dialled,
        failure,
        ..
    } = streak.latest;
    let (name, addresses) = (case.name(), list(advertised));
    let (cause, remedy) = if failure == Failure::NoHandshake {
        let remedy = format!(
            "small packets reach {server} and large ones seem not to: compare the MTU along the \
             way, with ping -M do -s 1472"
        );
        (Cause::HandshakeStalls, remedy)
    } else if advertised.contains(&dialled?.ip().to_string()) {
        let remedy = format!("let TCP from {name} through to {server}, in each firewall and route");
        (Cause::EndpointBlocked, remedy)
    } else {
        let remedy = format!("give {name} an endpoint that leads to {addresses}, not {server}");
        (Cause::EndpointWrongAddress, remedy)
    };
    let mut evidence = streak.evidence();
    evidence.push(format!(
        "{}: its API server answered muster before and after that, and gives {addresses} as its \
         address",
        case.cluster()?
    ));
    // An API server that is short of CPU time also stalls handshakes for a while.
    let conclusive = failure != Failure::NoHandshake
        && streak.is_twice_after(when.first.max(case.since.wait))
        && when.twice_after(case.since.wait);
    Some(Explanation {
        cause,
        evidence,
        remedy,
        conclusive,
    })
}

fn since_last_contact<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a LogError> {
    let contact = (case.boot)
        .filter(|_| case.stage > Stage::ApiReached)
        .map(|boot| {
            let refused = boot.refused.as_ref().map(|(_, seen)| seen.last);
            boot.last_advance().max(refused.unwrap_or_default())
        });
    (case.log_errors()).filter(move |it| contact.is_none_or(|at| it.seen.last > at))
}

fn distrust(case: &Case) -> Option<String> {
    if case.join_checks()?.state.trusts_cluster? {
        return None;
    }
    let cluster = case.cluster()?;
    Some(format!(
        "{cluster}: its kube-root-ca.crt lacks the CA that the node trusts"
    ))
}

impl<'a> Streak<'a> {
    fn of(case: &Case<'a>) -> Option<Streak<'a>> {
        let attempts = || since_last_contact(case).filter_map(Attempt::read);
        let latest = attempts().next()?;
        let alike = attempts().filter(|it| it.failure == latest.failure);
        let alike = alike.map(|it| it.log_error).collect();
        Some(Streak { latest, alike })
    }

    fn evidence(&self) -> Vec<String> {
        let shortest = self.alike.iter().copied().min_by_key(|it| it.text.len());
        Vec::from_iter(shortest.map(quote))
    }

    fn is_twice_after(&self, moment: Duration) -> bool {
        let fresh: Vec<_> = self
            .alike
            .iter()
            .filter(|it| it.seen.last > moment)
            .collect();
        fresh.len() >= 2 || fresh.iter().any(|it| it.seen.twice_after(moment))
    }
}

impl<'a> Attempt<'a> {
    /// Go reports it as `Get "URL": ERROR`.
    fn read(log_error: &'a LogError) -> Option<Attempt<'a>> {
        let (server, error) = log_error
            .text
            .split_once("\"https://")?
            .1
            .split_once("/api")?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".:-[]".contains(c);
        if !server.chars().all(is_plain) {
            return None;
        }
        let failure = match FAILURES.iter().find(|(words, _)| error.contains(words)) {
            Some((_, Failure::NoSuchName)) => Failure::NoSuchName,
            _ if error.contains("dial tcp: lookup ") => Failure::NoResolver,
            known => known?.1,
        };
        let dial = error
            .split_once("dial tcp ")
            .and_then(|(_, rest)| rest.split_once(": "));
        let dialled: Option<SocketAddr> = dial.and_then(|(to, _)| to.parse().ok());
        // The same words also end a read, and a local proxy hides the real error.
        let is_dial = [Failure::NoRoute, Failure::NoConnection].contains(&failure);
        (!is_dial || dialled.is_some_and(|to| !to.ip().is_loopback())).then_some(Attempt {
            log_error,
            server,
            dialled,
            failure,
        })
    }
}
