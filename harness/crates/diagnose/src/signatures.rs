//! Finds the facts in a record, by the table in the crate's `signatures` directory.

use std::{collections::BTreeMap, sync::LazyLock};

use aho_corasick::AhoCorasick;
use muster_core::{
    Cause, Stage,
    fact::{Facts, Holds, KnownError, Mark, Weight},
    units::parse_duration,
};
use serde::{Deserialize, Deserializer, de::Error};

const TERMS: &str = include_str!("../signatures/terms.yaml");

/// Of two signatures that say as much, the earlier counts.
const FILES: [&str; 9] = [
    include_str!("../signatures/progress.yaml"),
    include_str!("../signatures/machine.yaml"),
    include_str!("../signatures/images.yaml"),
    include_str!("../signatures/talos.yaml"),
    include_str!("../signatures/kubelet.yaml"),
    include_str!("../signatures/runtime.yaml"),
    include_str!("../signatures/control-plane.yaml"),
    include_str!("../signatures/join.yaml"),
    include_str!("../signatures/provisioning.yaml"),
];

#[expect(
    clippy::expect_used,
    reason = "no input can change the table, which a test loads"
)]
static TABLE: LazyLock<Table> = LazyLock::new(|| Table::load().expect("the signatures load"));

/// `docs/architecture.md` describes the keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Signature {
    when: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    marks: Option<Mark>,
    reached: Option<Stage>,
    past: Option<Stage>,
    #[serde(default)]
    ends: Vec<Cause>,
    image_for: Option<Stage>,
    pub cause: Option<Cause>,
    holds: Option<Stage>,
    holds_from: Option<Stage>,
    #[serde(default)]
    weight: Weight,
    #[serde(default, deserialize_with = "duration")]
    patience: Option<std::time::Duration>,
    times: Option<u32>,
    #[serde(default)]
    lingers: bool,
    after: Option<Stage>,
    #[serde(default)]
    explains: Vec<Cause>,
    #[cfg_attr(not(test), expect(dead_code, reason = "only tests read the examples"))]
    pub matches: Vec<String>,
    #[cfg_attr(not(test), expect(dead_code, reason = "only tests read the examples"))]
    #[serde(default)]
    pub misses: Vec<String>,
}

/// A signature whose phrases are indices of the searcher's.
struct Row {
    signature: Signature,
    when: Vec<Vec<usize>>,
    unless: Vec<usize>,
}

struct Table {
    rows: Vec<Row>,
    searcher: AhoCorasick,
    /// For each phrase, the rows whose first condition it meets.
    rows_of: Vec<Vec<usize>>,
}

pub fn facts(text: &str) -> Facts {
    let mut facts = Facts::default();
    for signature in matching(text) {
        facts.marks.extend(signature.marks);
        facts.reached = facts.reached.max(signature.reached);
        facts.past = facts.past.max(signature.past);
        facts.ends.extend(&signature.ends);
        facts.image_for = facts.image_for.or(signature.image_for);
        let rank = |it: KnownError| (it.weight > Weight::Vague, !it.cause.is_symptom());
        if signature.known_error().map(rank) > facts.known_error.map(rank) {
            facts.known_error = signature.known_error();
        }
    }
    facts.known_error = facts.known_error.filter(|_| !facts.has(Mark::Harmless));
    facts
}

/// In the table's order.
pub fn matching(text: &str) -> impl Iterator<Item = &'static Signature> {
    let Table {
        rows,
        searcher,
        rows_of,
    } = &*TABLE;
    let text = squeeze(text);
    let found = searcher
        .find_overlapping_iter(&text)
        .map(|it| it.pattern().as_usize());
    let found = sorted(found);
    let candidates = sorted(found.iter().flat_map(|phrase| &rows_of[*phrase]).copied());
    let fits = move |row: &&Row| {
        let has_any =
            |phrases: &Vec<usize>| phrases.iter().any(|it| found.binary_search(it).is_ok());
        row.when.iter().all(has_any) && !has_any(&row.unless)
    };
    candidates
        .into_iter()
        .map(|index| &rows[index])
        .filter(fits)
        .map(|row| &row.signature)
}

#[cfg(test)]
pub fn all() -> impl Iterator<Item = &'static Signature> {
    TABLE.rows.iter().map(|row| &row.signature)
}

/// Leaves out what wrapping and quoting change: spaces, quotation marks, escapes and case.
fn squeeze(text: &str) -> Vec<u8> {
    // That is how talosctl prints a backslash of the kernel's log.
    let pieces = text.split(r"\x5c");
    let mut squeezed = Vec::with_capacity(text.len());
    for piece in pieces {
        let kept = piece
            .bytes()
            .filter(|it| !matches!(it, 0..=b' ' | b'"' | b'\'' | b'`' | b'\\'));
        squeezed.extend(kept);
    }
    squeezed.make_ascii_lowercase();
    squeezed
}

fn sorted(indices: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut indices: Vec<_> = indices.collect();
    indices.sort_unstable();
    indices.dedup();
    indices
}

fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<std::time::Duration>, D::Error> {
    parse_duration(&String::deserialize(input)?)
        .map(Some)
        .map_err(D::Error::custom)
}

impl Signature {
    fn known_error(&'static self) -> Option<KnownError> {
        let holds = (self.holds.map(Holds::At)).or(self.holds_from.map(Holds::From));
        Some(KnownError {
            cause: self.cause?,
            holds: holds.unwrap_or(Holds::Image),
            weight: self.weight,
            patience: self.patience,
            times: self.times.unwrap_or(1),
            lingers: self.lingers,
            after: self.after,
            explains: &self.explains,
        })
    }
}

impl Table {
    fn load() -> anyhow::Result<Table> {
        let terms: BTreeMap<String, String> = serde_saphyr::from_str(TERMS)?;
        let mut indices = BTreeMap::new();
        let mut choices = |condition: &String| {
            let expanded = condition.split('|').flat_map(|phrase| {
                let term = phrase.strip_prefix('$').and_then(|name| terms.get(name));
                term.map_or(phrase, String::as_str).split('|')
            });
            let index = |phrase| {
                let next = indices.len();
                *indices.entry(squeeze(phrase)).or_insert(next)
            };
            expanded.map(index).collect::<Vec<_>>()
        };
        let mut rows = Vec::new();
        for file in FILES {
            for signature in serde_saphyr::from_str::<Vec<Signature>>(file)? {
                let when = signature.when.iter().map(&mut choices).collect();
                let unless = signature.unless.iter().flat_map(&mut choices).collect();
                rows.push(Row {
                    signature,
                    when,
                    unless,
                });
            }
        }
        let mut rows_of = vec![Vec::new(); indices.len()];
        for (index, row) in rows.iter().enumerate() {
            for phrase in row.when.iter().take(1).flatten() {
                rows_of[*phrase].push(index);
            }
        }
        let phrases: BTreeMap<_, _> = indices
            .into_iter()
            .map(|(phrase, index)| (index, phrase))
            .collect();
        Ok(Table {
            rows,
            searcher: AhoCorasick::new(phrases.into_values())?,
            rows_of,
        })
    }
}
