//! Makes text from outside safe to show.

use std::io::{self, Read};

use anyhow::Result;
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
    let defuse = |line: String| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ": :", 1),
        false => line,
    };
    Vec::from_iter(text.split('\n').map(printable).map(defuse)).join("\n")
}

/// Indented JSON that is printable as it stands, so that a program still gets every character.
pub fn printable_json(value: &Value) -> String {
    // Line breaks aside, both can only be inside a string.
    let escape = |c: char| match steers(c) && c != '\n' {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    String::from_iter(format!("{value:#}").chars().map(escape)).replace("##[", r"##\u005b")
}

/// A control, a line or paragraph separator, or a mark that reorders the text around it.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Where a file stops being text.
#[derive(Debug, thiserror::Error)]
#[error("the file is not UTF-8 or UTF-16 text")]
pub struct NotText {
    pub line: u64,
    pub column: u64,
}

/// As the YAML specification has it: by the byte-order mark, or by the zero half of an ASCII
/// first character. The mark is left out.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let (start, is_whole) = match bytes {
        [0xfe, 0xff, ..] | [0, _, ..] => utf16(bytes, u16::from_be_bytes),
        [0xff, 0xfe, ..] | [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        _ => {
            let start = bytes.utf8_chunks().next().map_or("", |it| it.valid());
            (start.to_owned(), start.len() == bytes.len())
        }
    };
    let start = start.strip_prefix('\u{feff}').unwrap_or(&start);
    if is_whole {
        return Ok(start.to_owned());
    }
    Err(NotText {
        line: start.split('\n').count() as u64,
        column: start.chars().rev().take_while(|c| *c != '\n').count() as u64 + 1,
    })
}

/// As far as it is valid, and whether that is all of it.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    let start = String::from_iter(char::decode_utf16(units).map_while(Result::ok));
    let is_whole = 2 * start.encode_utf16().count() == bytes.len();
    (start, is_whole)
}

/// At most `limit` bytes, so that a pipe or a device is safe to read too.
pub fn start_of(input: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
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
