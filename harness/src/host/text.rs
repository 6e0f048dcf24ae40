//! Reads the text files that users hand in.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

/// At most `limit` bytes of it.
pub fn start_of(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(limit as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// As the YAML specification has it: by the byte-order mark, or by the zero half of an ASCII
/// first character.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xfe, 0xff, ..] | [0, _, ..] => u16::from_be_bytes,
        [0xff, 0xfe, ..] | [_, 0, ..] => u16::from_le_bytes,
        _ => return String::from_utf8(bytes.to_vec()).ok(),
    };
    let (pairs, []) = bytes.as_chunks() else {
        return None;
    };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .ok()
}
