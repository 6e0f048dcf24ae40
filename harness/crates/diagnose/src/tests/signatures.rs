//! Each signature against its own examples.

use std::ptr;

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
    let found = examples.map(|(cause, line)| (cause, facts(line).trouble.map(|it| it.cause), line));
    let hidden: Vec<_> = found
        .filter(|(cause, found, _)| *found != Some(*cause))
        .collect();
    assert!(hidden.is_empty(), "{hidden:#?}");
}

#[test]
fn a_line_reads_the_same_however_it_was_quoted_or_wrapped() {
    let line =
        r#"Post "https://a:6443/api/v1/nodes": x509: certificate signed by unknown authority"#;
    assert!(facts(line).trouble.is_some());
    for quote in [r#"\""#, r#"\\\""#, r#"\x5c""#, ""] {
        let mangled = line.replace('"', quote).replace("signed", "sig ned");
        assert_eq!(facts(&mangled), facts(line), "{mangled}");
    }
}
