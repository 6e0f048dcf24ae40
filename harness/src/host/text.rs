//! Reads the text files that users hand in.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result, anyhow, ensure};

use crate::units::Size;

/// A whole file as text. Errors call it `name`, and never quote it.
pub fn read(path: &Path, name: impl Display, limit: Size) -> Result<String> {
    let bytes = whole(path, &name, limit)?;
    decode(&bytes).map_err(|it| anyhow!("{name}:{}:{}: {it}", it.line, it.column))
}

/// Refuses a larger file without reading all of it, so that a pipe or a device is safe too.
pub fn whole(path: &Path, name: impl Display, limit: Size) -> Result<Vec<u8>> {
    let bytes = start_of(path, limit.bytes() as usize + 1);
    let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
    check_size(name, bytes.len() as u64, limit).map(|()| bytes)
}

pub fn check_size(name: impl Display, bytes: u64, limit: Size) -> Result<()> {
    ensure!(
        bytes <= limit.bytes(),
        "{name} is larger than the limit of {limit}"
    );
    Ok(())
}

/// At most `limit` bytes of it.
pub fn start_of(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(limit as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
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
