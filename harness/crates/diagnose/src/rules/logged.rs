//! Causes that one line of a lab's log proves, by its signature.

use muster_core::{
    Cause, LogError, Stage,
    fact::{Holds, Weight},
};

use super::{token, unknown};
use crate::{
    case::{Case, Explanation, known_error_of, shows},
    evidence::quote_at_length,
};

/// A lab has more than the line to go by for these, so their own rules decide.
const PROBED: [Cause; 5] = [
    Cause::EtcdNotBootstrapped,
    Cause::UndersizedMemory,
    Cause::ControllerManagerDown,
    Cause::CertificateExpired,
    Cause::KernelPanic,
];

/// A kubelet may exit once or twice before its container runtime answers.
const EXITS: u32 = 3;

pub fn root(case: &Case) -> Option<Explanation> {
    let (error, known_error) = case.lasting_log_errors().find_map(|error| {
        let known_error = known_error_of(error)?;
        let is_root = known_error.weight > Weight::Vague && !known_error.cause.is_symptom();
        let is_proven = shows(error, known_error.cause) && error.seen.count >= known_error.times;
        let fits =
            known_error.holds == Holds::At(case.stage) && !PROBED.contains(&known_error.cause);
        (is_root && is_proven && fits).then_some((error, known_error))
    })?;
    // The kubelet has gone on to exit for another reason.
    if exits(case).any(|exit| exit.seen.twice_after(error.seen.last)) {
        return None;
    }
    let may_be_fixed = case.stage > Stage::ApiReached && token::may_be_fixed(&case.join()?);
    let is_final = known_error.weight == Weight::Fatal && error.seen.twice_after(case.since.wait);
    // A supervisor repeats only the last of the program's own words.
    let is_alike = |it: &&LogError| {
        known_error_of(it) == Some(known_error) && !error.seen.twice_after(it.seen.last)
    };
    let shortest = case
        .log_errors()
        .filter(is_alike)
        .min_by_key(|it| it.text.len());
    Some(Explanation::of(
        known_error.cause,
        shortest.map(quote_at_length).into_iter().collect(),
        is_final && !may_be_fixed,
    ))
}

/// The kubelet keeps exiting, for a reason that no signature knows.
pub fn repeated_exit(case: &Case) -> Option<Explanation> {
    let exit = exits(case).find(|it| it.seen.count >= EXITS)?;
    // As for any unknown cause, its own last words come first.
    let evidence = unknown::describe(case).evidence;
    (case.stage == Stage::KubeletStarted).then(|| {
        Explanation::of(
            Cause::KubeletExits,
            evidence,
            exit.seen.twice_after(case.since.wait),
        )
    })
}

fn exits<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a LogError> {
    case.log_errors()
        .filter(|it| shows(it, Cause::KubeletExits))
}
