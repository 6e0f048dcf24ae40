//! The lines of a saved log, one at a time, however a terminal or an editor has stored them.

use std::{
    io::{self, BufReader, Cursor, Read},
    iter,
};

use muster_core::printable;

/// In bytes, or in UTF-16's units. The rest of a line is dropped.
const LINE_LIMIT: usize = 4096;
/// Enough to tell UTF-16 without a mark from a console's stray zeros.
const SAMPLE_BYTES: u64 = 16;

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

/// Those that hold anything, without colours or control characters. A console's log can hold any
/// byte, and can end in the middle of a character.
pub fn of(mut input: impl Read) -> io::Result<impl Iterator<Item = io::Result<String>>> {
    let mut sample = Vec::new();
    input.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let encoding = Encoding::of(&sample);
    let mut input = BufReader::new(Cursor::new(sample).chain(input));
    Ok(iter::from_fn(move || encoding.line(&mut input).transpose()))
}

impl Encoding {
    fn of(sample: &[u8]) -> Encoding {
        let is_wide = |unit: fn([u8; 2]) -> u16| {
            let mut units = sample
                .as_chunks()
                .0
                .iter()
                .map(|pair| unit(*pair))
                .peekable();
            units.peek() == Some(&0xfeff) || units.all(|it| (1..0x100).contains(&it))
        };
        let orders: [fn([u8; 2]) -> u16; 2] = [u16::from_le_bytes, u16::from_be_bytes];
        let found = orders.into_iter().find(|order| is_wide(*order));
        found.map_or(Encoding::Utf8, Encoding::Utf16)
    }

    fn line(self, input: &mut impl Read) -> io::Result<Option<String>> {
        let (mut bytes, mut pair) = (Vec::new(), [0; 2]);
        let width = if matches!(self, Encoding::Utf8) { 1 } else { 2 };
        loop {
            match input.read_exact(&mut pair[..width]) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
                read => read?,
            }
            let unit = match self {
                Encoding::Utf8 => pair[0].into(),
                Encoding::Utf16(unit) => unit(pair),
            };
            match u8::try_from(unit) {
                Ok(b'\n' | b'\r') if bytes.is_empty() => {}
                Ok(b'\n' | b'\r') => break,
                _ if bytes.len() < LINE_LIMIT * width => bytes.extend_from_slice(&pair[..width]),
                _ => {}
            }
        }
        let mut line = (!bytes.is_empty()).then(|| self.decode(&bytes));
        if let Some(line) = line.as_mut().filter(|_| bytes.len() == LINE_LIMIT * width) {
            drop_cut_secret(line);
        }
        Ok(line)
    }

    fn decode(self, bytes: &[u8]) -> String {
        let text = match self {
            Encoding::Utf8 => String::from_utf8_lossy(bytes),
            Encoding::Utf16(unit) => {
                let units = bytes.as_chunks().0.iter().map(|pair| unit(*pair));
                String::from_utf16_lossy(&Vec::from_iter(units)).into()
            }
        };
        printable(text.trim_start_matches('\u{feff}'))
            .trim_end()
            .to_owned()
    }
}

/// What a cut leaves of a token no longer has a token's form, and would be quoted.
fn drop_cut_secret(line: &mut String) {
    let start = line.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
    if start.ends_with('.') {
        line.truncate(start.len());
    }
}
