//! The secrets that can be told by their form alone.

use base64::{Engine, prelude::BASE64_STANDARD};

pub const KEY_BEGINS: &str = "-----BEGIN ";
pub const KEY_ENDS: &str = "-----END ";
const PRIVATE: &str = "PRIVATE KEY-----";

/// The base64 of the shortest secret that is learnt.
const SHORTEST_WORD: usize = 12;
/// With room for what a log puts before each line.
const LONGEST_KEY: usize = 16 << 10;

/// Each run of the characters that tokens and base64 are made of, with where it starts.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let belongs = |byte: u8| byte.is_ascii_alphanumeric() || b"+/._-".contains(&byte);
    std::iter::from_fn(move || {
        while at < bytes.len() {
            let start = at;
            while at < bytes.len() && belongs(bytes[at]) {
                at += 1;
            }
            while at < bytes.len() && at > start && bytes[at] == b'=' {
                at += 1;
            }
            match at - start {
                // The `n` of an escaped line break is no part of the next word.
                0 => {
                    at += match &bytes[at..] {
                        [b'\\', b'u', b'0', b'0', _, last, ..] if last.is_ascii_hexdigit() => 6,
                        [b'\\', ..] => 2,
                        _ => 1,
                    }
                }
                length if length >= SHORTEST_WORD => return Some((start, &text[start..at])),
                _ => {}
            }
        }
        None
    })
}

/// A JSON web token, such as a service account's. Its header and its claims both begin with `{"`.
pub fn web_token_in(word: &str) -> Option<&str> {
    let token = word[word.find("eyJ")?..].trim_end_matches('.');
    token.contains(".eyJ").then_some(token)
}

pub fn decode(word: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(word.trim_end_matches('.')).ok()?;
    String::from_utf8(bytes).ok()
}

/// Replaces the body of each private key in PEM. One that was cut short ends with its text.
pub fn replace_keys(text: &str, replace: impl Fn(&str) -> String) -> String {
    let (mut clean, mut rest) = (String::new(), text);
    while let Some(start) = body_start(rest) {
        let (before, tail) = rest.split_at(start);
        // The end of another key, in another string of the same JSON, is not this one's.
        let near = &tail[..tail.floor_char_boundary(LONGEST_KEY)];
        let near = near.split('"').next().unwrap_or(near);
        let end = near.find(KEY_ENDS).unwrap_or_else(|| {
            let is_foreign = |c: char| !c.is_ascii_alphanumeric() && !"+/= \r\n\\".contains(c);
            // Not the backslash of an escaped quote.
            let body = &near[..near.find(is_foreign).unwrap_or(near.len())];
            body.trim_end_matches('\\').len()
        });
        clean += before;
        clean += &match tail[..end].trim() {
            "" => tail[..end].to_owned(),
            body => replace(body),
        };
        rest = &tail[end..];
    }
    clean + rest
}

pub fn opens_key(line: &str) -> bool {
    body_start(line).is_some()
}

/// A line of a key's body is base64 to its end, after whatever the log puts before it.
pub fn key_line(line: &str) -> Option<&str> {
    let last = line.split_whitespace().next_back()?;
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    (last.len() >= SHORTEST_WORD && last.chars().all(is_base64)).then_some(last)
}

fn body_start(text: &str) -> Option<usize> {
    text.match_indices(KEY_BEGINS).find_map(|(at, _)| {
        let label = &text[at + KEY_BEGINS.len()..];
        let end = label.find("-----")? + "-----".len();
        (label[..end].ends_with(PRIVATE)).then_some(at + KEY_BEGINS.len() + end)
    })
}
