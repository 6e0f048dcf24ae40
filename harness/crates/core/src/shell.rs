//! Quotes words for the commands that muster prints, and a user gives to a shell.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use crate::printable;

/// As one word, in quotes only if it needs them.
pub fn word(text: impl AsRef<OsStr>) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=+,@".contains(c);
    match text.as_ref().to_str() {
        Some(plain) if !plain.is_empty() && plain.chars().all(is_plain) => plain.to_owned(),
        _ => quoted(text),
    }
}

/// As one word, in quotes. It is printable as it stands: making it so later could remove a quote.
pub fn quoted(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref();
    if let Some(text) = text.to_str().filter(|text| printable(text) == *text) {
        return format!("'{}'", text.replace('\'', r"'\''"));
    }
    // In octal, so that a shell which lacks `$'…'` still sees one word.
    let escape = |byte: &u8| {
        if byte.is_ascii_alphanumeric() || b"-_./".contains(byte) {
            char::from(*byte).to_string()
        } else {
            format!("\\{byte:03o}")
        }
    };
    format!(
        "$'{}'",
        text.as_bytes().iter().map(escape).collect::<String>()
    )
}

/// A name from a cluster without what a shell would act on, for places where quotes cannot go.
pub fn sanitized(name: &str) -> String {
    let is_foreign = |c: char| !c.is_ascii_alphanumeric() && !":-.,_".contains(c);
    name.replace(is_foreign, "").trim_start_matches('-').into()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_shell_reads_back_each_word_as_it_is_shown() {
        let words: [&[u8]; _] = [
            b"a",
            b"",
            b"it's $(echo a) `echo b` \\ * ~ #",
            b"a\x1b[",
            b"; echo c",
            b"a\n'\t1",
            b"##[a",
            b"\xff",
        ];
        let line = words.map(|it| word(OsStr::from_bytes(it))).join(" ");
        let script = format!(r"printf '%s\0' {}", printable(&line));
        let output = Command::new("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(output.stdout, words.map(|it| [it, b"\0"].concat()).concat());
    }
}
