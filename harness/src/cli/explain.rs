//! `muster explain`.

use anyhow::anyhow;
use muster_core::{Cause, Error, Stage, Word, unknown_word};
use muster_scenario::{Action, FaultKind, Outcome as Expected, Scenario};

use super::{Exit, Outcome, print, select};

/// More would bury the description.
const MOST_SCENARIOS: usize = 5;

pub fn explain(word: Option<&str>) -> Outcome {
    let known = [words::<Stage>(), words::<FaultKind>(), words::<Cause>()];
    let Some(word) = word else {
        for (noun, words) in known {
            print(format!("{noun}s:\n  {}\n", words.join("\n  ")))?;
        }
        return Ok(Exit::Passed);
    };
    let catalogue = select::catalogue()?;
    // A fault and its cause often share a word.
    let entries = [
        word.parse().ok().map(|it| stage(it, &catalogue)),
        word.parse().ok().map(|it| fault(it, &catalogue)),
        word.parse().ok().map(|it| cause(it, &catalogue)),
    ];
    let entries: Vec<_> = entries.into_iter().flatten().collect();
    if entries.is_empty() {
        let all = known.map(|(_, words)| words).concat();
        let unknown = unknown_word("stage, fault or cause", word, &all);
        return Err(Error::bad_input(anyhow!(
            "{unknown}\n`muster explain` lists them all, and docs/scenarios.md describes the steps and their keys"
        )));
    }
    print(entries.join("\n"))?;
    Ok(Exit::Passed)
}

fn words<W: Word>() -> (&'static str, Vec<String>) {
    (
        W::NOUN,
        W::DESCRIBED
            .iter()
            .map(|(word, _)| word.to_string())
            .collect(),
    )
}

fn stage(stage: Stage, catalogue: &[Scenario]) -> String {
    let place = Stage::ALL.iter().take_while(|it| **it <= stage).count();
    let facts = [
        ("order", format!("{place} of {}", Stage::ALL.len())),
        ("use", format!("expect: {{reach: {stage}, within: 2m}}")),
    ];
    let is_stuck_there =
        |it: &Action| matches!(expected(it), Some(Expected::Stuck(stuck)) if stuck.stage == stage);
    entry(
        stage,
        "reached when",
        &facts,
        having(catalogue, is_stuck_there),
    )
}

fn fault(kind: FaultKind, catalogue: &[Scenario]) -> String {
    let facts = [("use", format!("inject: {}", kind.example()))];
    let injects =
        |it: &Action| matches!(it, Action::Inject(injection) if injection.fault.kind == kind);
    entry(kind, "effect", &facts, having(catalogue, injects))
}

fn cause(cause: Cause, catalogue: &[Scenario]) -> String {
    let facts = [
        ("stages", cause.stages_in_words()),
        ("remedy", cause.remedy().to_owned()),
    ];
    let expects = |it: &Action| matches!(expected(it), Some(Expected::Stuck(stuck)) if stuck.cause == Some(cause));
    entry(cause, "named when", &facts, having(catalogue, expects))
}

fn expected(action: &Action) -> Option<&Expected> {
    match action {
        Action::Expect(expect) => Some(&expect.outcome),
        _ => None,
    }
}

/// The names of the scenarios that have such a step.
fn having(catalogue: &[Scenario], fits: impl Fn(&Action) -> bool) -> Vec<&str> {
    let found = catalogue
        .iter()
        .filter(|it| it.steps.iter().any(|step| fits(&step.action)));
    let mut names: Vec<_> = found.map(Scenario::family).collect();
    names.dedup();

    names
}

fn entry<W: Word + PartialEq>(
    word: W,
    label: &str,
    facts: &[(&str, String)],
    scenarios: Vec<&str>,
) -> String {
    let about = W::DESCRIBED.iter().filter(|(it, _)| *it == word);
    let mut rows: Vec<_> = about
        .map(|(_, about)| (label, about.trim().to_owned()))
        .collect();
    rows.extend_from_slice(facts);
    if !scenarios.is_empty() {
        let (named, others) = scenarios.split_at(scenarios.len().min(MOST_SCENARIOS));
        let more = match others.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        rows.push(("scenarios", named.join(", ") + &more));
    }
    let rows = rows
        .iter()
        .map(|(label, text)| format!("  {:14}{text}\n", format!("{label}:")));
    format!("{word} is a {}\n{}", W::NOUN, rows.collect::<String>())
}
