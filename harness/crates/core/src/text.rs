//! Reads text from outside, and makes it safe to show.

use std::{
    borrow::Cow,
    io::{self, Read},
};

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

/// Text from a guest or a file as one line that cannot steer a terminal or a CI runner, provided
/// that words of muster's own come before it.
pub fn printable(text: &str) -> String {
    let mut line = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            // Colour codes are common in logs; without the escape their tail would be litter.
            '\x1b' if chars.next_if_eq(&'[').is_some() => {
                chars.find(|c| !(' '..='?').contains(c));
            }
            '\n' | '\t' | '\u{2028}' | '\u{2029}' => line.push(' '),
            c if steers(c) => {}
            c => line.push(c),
        }
    }
    // GitHub's runner obeys this older form of workflow command anywhere in a line.
    line.replace("##[", "## [")
}

/// The same for whole lines, whatever they begin with.
pub fn printable_lines(text: &str) -> String {
    // The runner skips the indent, and takes `::` for the start of a command.
    let defuse = |line: String| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", ": :", 1)
        } else {
            line
        }
    };
    text.split('\n')
        .map(printable)
        .map(defuse)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Indented JSON that is printable as it stands, so that a program still gets every character.
pub fn printable_json(value: &Value) -> String {
    // Line breaks aside, both can only be inside a string.
    let escape = |c: char| {
        if steers(c) && c != '\n' {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    format!("{value:#}")
        .chars()
        .map(escape)
        .collect::<String>()
        .replace("##[", r"##\u005b")
}

/// A control, a line or paragraph separator, or a mark that reorders the text around it.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most `limit` bytes, so that a pipe or a device is safe to read too.
pub fn start_of(input: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[derive(Debug, thiserror::Error)]
pub enum NotText {
    #[error("the file is not UTF-8 or UTF-16 text")]
    Invalid { line: u64, column: u64 },
    #[error("the file looks like UTF-16 without a byte-order mark; save it as UTF-8")]
    UnmarkedUtf16,
}

impl NotText {
    /// The line and the column at which the file stops being text.
    pub fn position(&self) -> (u64, u64) {
        match *self {
            NotText::Invalid { line, column } => (line, column),
            NotText::UnmarkedUtf16 => (1, 1),
        }
    }
}

/// Reads UTF-8, or what a byte-order mark says. The mark is left out.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, is_damaged) = decode_lossy(bytes)?;
    if !is_damaged {
        return Ok(text);
    }
    let start = text
        .split(char::REPLACEMENT_CHARACTER)
        .next()
        .unwrap_or_default();
    Err(NotText::Invalid {
        line: start.split('\n').count() as u64,
        column: start.chars().rev().take_while(|c| *c != '\n').count() as u64 + 1,
    })
}

/// As [`decode`], for a log, which can hold any byte. Also says whether any had to be replaced.
pub fn decode_lossy(bytes: &[u8]) -> Result<(Cow<'_, str>, bool), NotText> {
    if let [1..128, 0, 1..128, 0, ..] | [0, 1..128, 0, 1..128, ..] = bytes {
        return Err(NotText::UnmarkedUtf16);
    }
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    Ok((text, is_damaged))
}

/// Compiles one of muster's own patterns, each of which a test uses.
#[expect(clippy::unwrap_used, reason = "no input can change the pattern")]
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_survive() {
        assert_eq!(
            printable("\x1b[1;31mé\x1b[0m\r\nb\x07\u{9b}\u{202e}\x1b"),
            "é b"
        );
        assert_eq!(printable("#\0#[error]x"), "## [error]x");
    }

    #[test]
    fn no_line_begins_as_a_workflow_command_does() {
        assert_eq!(
            printable_lines("::a::\n\t\u{a0}:\x1b[m:b\r::c\n\nat fe80::1\n"),
            ": :a::\n \u{a0}: :b::c\n\nat fe80::1\n"
        );
    }

    #[test]
    fn json_is_printable_and_loses_nothing() {
        let value = serde_json::json!({"##[a": ["\n::b\x1b[m\x7f\u{9b}\u{2028}\u{202e}\\##["]});
        let text = printable_json(&value);
        assert_eq!(printable_lines(&text), text);
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }
}
