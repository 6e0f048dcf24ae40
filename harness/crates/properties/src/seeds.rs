//! The repository's own recordings and docs, as inputs to start from.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

/// `path` counts from the crate.
pub fn text(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// Each of the tests' files with this name.
pub fn recorded(name: &str) -> Vec<String> {
    let mut files = below(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data"));
    files.retain(|path| path.ends_with(name));
    files.sort();
    files
        .iter()
        .map(|it| fs::read_to_string(it).unwrap())
        .collect()
}

/// The guests' logs and all that they logged as errors, four lines to a seed.
pub fn recorded_lines() -> Vec<Vec<u8>> {
    let mut text = [recorded("console.log"), recorded("services.log")]
        .concat()
        .concat();
    for line in recorded("observations.jsonl").concat().lines() {
        let event: serde_json::Value = serde_json::from_str(line).unwrap();
        text.extend(event["text"].as_str().map(|it| format!("{it}\n")));
    }
    text += "[1.0] node: kernel started init\n[2.0] Kernel panic - not syncing: a\n";
    text += "[3.0] reboot: Restarting system\n";
    let is_of_interest =
        |line: &&str| !line.starts_with('[') || line.contains("[talos]") || line.contains(".0] ");
    let lines = one_of_each_kind(text.lines().filter(is_of_interest));
    lines.chunks(4).map(|it| it.join("\n").into()).collect()
}

/// In their order, the last of those lines that differ only in words with digits.
pub fn one_of_each_kind<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let kind = |line: &'a str| {
        let words = line.split(|c: char| !c.is_ascii_alphanumeric());
        words
            .filter(|word| !word.contains(|c: char| c.is_ascii_digit()))
            .collect::<Vec<_>>()
    };
    let kinds: BTreeMap<_, _> = lines.enumerate().map(|it| (kind(it.1), it)).collect();
    kinds
        .into_values()
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .collect()
}

fn below(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|it| below(it.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}
