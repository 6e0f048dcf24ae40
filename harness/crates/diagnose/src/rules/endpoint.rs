//! A node does not get through to its API server. Its kubelet's errors say how far each try got.

use std::{net::SocketAddr, time::Duration};

use muster_core::{Cause, Cluster, LogError, Seen, Stage};

use crate::{
    case::{Case, Explanation, Join, known_error_of},
    evidence::{Evidence, evidence, list, quote},
    remedy::Remedy,
};

const READ_CA: &str =
    r"-n kube-system get configmap kube-root-ca.crt -o 'jsonpath={.data.ca\.crt}'";

/// How long client-go lets a dial take, with its lookup.
const DIAL_TIMEOUT: Duration = Duration::from_secs(30);

/// What can end a request before the API server has it.
const OF_A_CONNECTION: [Cause; 6] = [
    Cause::DnsUnreachable,
    Cause::EndpointNameUnknown,
    Cause::EndpointUnreachable,
    Cause::HandshakeStalls,
    Cause::WrongCa,
    Cause::EndpointNotInCertificate,
];

/// A request to an API server that got no answer.
struct Attempt<'a> {
    log_error: &'a LogError,
    /// The host and port of its URL.
    server: &'a str,
    /// What a failed dial was to.
    dialled: Option<SocketAddr>,
    /// What its signature takes it for.
    cause: Cause,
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
    is_in_doubt && Streak::of(case).is_some()
}

/// Without a log, the cluster's CA and the node's can still be compared.
pub fn distrusted(join: &Join) -> Option<Explanation> {
    // In a lab the node itself will say so, if it gets that far.
    let is_asked = join.stage == Stage::ApiReached && join.lab.is_none();
    let evidence = vec![distrust(join).filter(|_| is_asked)?];
    Some(Explanation {
        cause: Cause::WrongCa,
        evidence,
        remedy: trust(),
        conclusive: false,
    })
}

fn explain(case: &Case) -> Option<Explanation> {
    let streak = Streak::of(case)?;
    let Attempt { server, cause, .. } = streak.latest;
    let mut evidence = streak.evidence();
    let remedy = match cause {
        Cause::EndpointUnreachable | Cause::HandshakeStalls => return on_the_way(case, &streak),
        Cause::WrongCa => {
            evidence.extend(distrust(&case.join()?));
            trust()
        }
        Cause::EndpointNotInCertificate => format!(
            "join by a name that the API server's certificate has, or add the host of {server} \
             to it (Talos: cluster.apiServer.certSANs; Kamaji: spec.networkProfile.certSANs)"
        )
        .into(),
        Cause::EndpointNameUnknown => format!(
            "make the host of {server} known to the node, by a DNS record, its full name or a \
             host entry (Talos: machine.network.extraHostEntries)"
        )
        .into(),
        _ => cause.remedy().into(),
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
        cause,
        ..
    } = streak.latest;
    let (name, addresses) = (case.node, list(advertised));
    let stalls = cause == Cause::HandshakeStalls;
    let (cause, remedy) = if stalls {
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
    evidence.push(evidence!(
        case.cluster()?,
        "its API server answered muster before and after that, and gives {addresses} as its \
         address"
    ));
    // An API server that is short of CPU time also stalls handshakes for a while.
    let conclusive = !stalls
        && streak.is_twice_after(when.first.max(case.since.wait))
        && when.twice_after(case.since.wait);
    Some(Explanation {
        cause,
        evidence,
        remedy: remedy.into(),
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

fn distrust(join: &Join) -> Option<Evidence> {
    let is_distrusted = !join.checks?.trusts_cluster?;
    is_distrusted.then(|| {
        evidence!(
            join.source(),
            "its kube-root-ca.crt lacks the CA that the node trusts"
        )
    })
}

fn trust() -> Remedy {
    Remedy::kubectl(READ_CA.into())
        .after("make the node's configuration from the cluster's own secrets; its CA is: ")
}

impl<'a> Streak<'a> {
    fn of(case: &Case<'a>) -> Option<Streak<'a>> {
        let attempts = || since_last_contact(case).filter_map(Attempt::read);
        let latest = attempts().next()?;
        let alike = attempts().filter(|it| it.cause == latest.cause);
        let alike = alike.map(|it| it.log_error).collect();
        Some(Streak { latest, alike })
    }

    fn evidence(&self) -> Vec<Evidence> {
        let shortest = self.alike.iter().copied().min_by_key(|it| it.text.len());
        Vec::from_iter(shortest.map(quote))
    }

    fn is_twice_after(&self, moment: Duration) -> bool {
        // A dial that times out after the way has opened may have begun before.
        let bound = |error: &LogError| {
            if error.text.contains("i/o timeout") {
                moment + DIAL_TIMEOUT
            } else {
                moment
            }
        };
        let fresh: Vec<_> = self
            .alike
            .iter()
            .filter(|it| it.seen.last > bound(it))
            .collect();
        fresh.len() >= 2 || fresh.iter().any(|it| it.seen.twice_after(bound(it)))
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
        let cause =
            Some(known_error_of(log_error)?.cause).filter(|it| OF_A_CONNECTION.contains(it))?;
        let dial = error
            .split_once("dial tcp ")
            .and_then(|(_, rest)| rest.split_once(": "));
        let dialled: Option<SocketAddr> = dial.and_then(|(to, _)| to.parse().ok());
        // The same words also end a read, and a local proxy hides the real error.
        let is_dial = cause == Cause::EndpointUnreachable;
        (!is_dial || dialled.is_some_and(|to| !to.ip().is_loopback())).then_some(Attempt {
            log_error,
            server,
            dialled,
            cause,
        })
    }
}
