//! The lines of a saved log, however a terminal or an editor has stored them.

use muster_core::printable;

/// In bytes. The rest of a line is dropped.
const LINE_LIMIT: usize = 4096;

/// Those that hold anything, without colours or control characters.
pub fn of(text: &str) -> impl Iterator<Item = String> {
    let lines = text.split(['\n', '\r']).filter(|line| !line.is_empty());
    lines.map(|whole| {
        let mut line = printable(&whole[..whole.floor_char_boundary(LINE_LIMIT)]);
        line.truncate(line.trim_end().len());
        if whole.len() > LINE_LIMIT {
            drop_cut_secret(&mut line);
        }
        line
    })
}

/// What a cut leaves of a token no longer has a token's form, and would be quoted.
fn drop_cut_secret(line: &mut String) {
    let start = line.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
    if start.ends_with('.') {
        line.truncate(start.len());
    }
}
