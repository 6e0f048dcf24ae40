//! Each signature against its own examples.

use std::ptr;

use muster_core::Stage;

use crate::signatures::{all, facts, matching};

#[test]
fn each_signature_matches_its_lines_and_misses_the_others() {
    let mut wrong = Vec::new();
    for signature in all() {
        let fits = |line: &&String| matching(line).any(|it| ptr::eq(it, signature));
        assert!(!signature.matches.is_empty());
        wrong.extend(signature.matches.iter().filter(|it| !fits(it)));
        wrong.extend(signature.misses.iter().filter(fits));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_signature_is_hidden_by_another() {
    let examples = all().flat_map(|it| {
        it.cause
            .into_iter()
            .flat_map(|cause| it.matches.iter().map(move |line| (cause, line)))
    });
    let found =
        examples.map(|(cause, line)| (cause, facts(line).known_error.map(|it| it.cause), line));
    let hidden: Vec<_> = found
        .filter(|(cause, found, _)| *found != Some(*cause))
        .collect();
    assert!(hidden.is_empty(), "{hidden:#?}");
}

#[test]
fn a_line_reads_the_same_however_it_was_quoted_or_wrapped() {
    let line =
        r#"Post "https://a:6443/api/v1/nodes": x509: certificate signed by unknown authority"#;
    assert!(facts(line).known_error.is_some());
    for quote in [r#"\""#, r#"\\\""#, r#"\x5c""#, ""] {
        let mangled = line.replace('"', quote).replace("signed", "sig ned");
        assert_eq!(facts(&mangled), facts(line), "{mangled}");
    }
}

/// `muster check` refuses a `stuck` that goes against the table of causes.
#[test]
fn a_signature_holds_a_node_only_where_its_cause_can() {
    for example in all().flat_map(|it| &it.matches) {
        let Some(known_error) = facts(example).known_error else {
            continue;
        };
        let stage = match known_error.holds {
            muster_core::fact::Holds::At(stage) | muster_core::fact::Holds::From(stage) => stage,
            muster_core::fact::Holds::Image => Stage::KubeletStarted,
        };
        assert!(
            known_error.cause.can_hold_at(stage),
            "{} at {stage}",
            known_error.cause
        );
    }
}
