//! Kubernetes's bootstrap tokens, whose form Talos's machine tokens share.

use std::collections::{BTreeMap, BTreeSet};

use super::shapes::words;
use crate::BootstrapToken;

pub const HIDDEN: &str = "<hidden>";

/// Each needs its edges: the name of a Kubernetes event ends as a token does.
pub fn tokens_in(text: &str) -> impl Iterator<Item = BootstrapToken> {
    text.match_indices('.').filter_map(|(dot, _)| {
        let (start, end) = (dot.checked_sub(6)?, dot + 17);
        let token = text.get(start..end)?.parse().ok()?;
        let runs_on = text[end..].starts_with(|c: char| c.is_ascii_alphanumeric());
        (ends_in_edge(&text[..start]) && !runs_on).then_some(token)
    })
}

/// Replaces each token's private half, also where the text has it without its id.
pub fn replace_tokens(text: &str, hide: impl Fn(&str) -> String) -> String {
    let pair = |token: BootstrapToken| (token.secret().to_owned(), hide(token.secret()));
    replace_all(text, &tokens_in(text).map(pair).collect())
}

/// For what others wrote, before it is quoted. Keeps each token's id.
pub fn without_tokens(text: &str) -> String {
    replace_tokens(text, |_| HIDDEN.to_owned())
}

/// In one pass, however many there are. Each of the old texts is a part of a word.
pub fn replace_all(text: &str, new_for_old: &BTreeMap<String, String>) -> String {
    let lengths: BTreeSet<_> = new_for_old.keys().map(String::len).collect();
    let (mut clean, mut copied) = (String::with_capacity(text.len()), 0);
    // Most texts have no token, and need no search.
    for (start, word) in words(if lengths.is_empty() { "" } else { text }) {
        for at in 0..word.len() {
            let find = |length: &usize| new_for_old.get_key_value(word.get(at..at + length)?);
            if start + at >= copied
                && let Some((old, new)) = lengths.iter().find_map(find)
            {
                clean.extend([&text[copied..start + at], new]);
                copied = start + at + old.len();
            }
        }
    }
    clean + &text[copied..]
}

/// An escape or a colour code ends in a letter or a digit, and is no part of the next word.
fn ends_in_edge(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', _]
        | [.., b'%', _, _]
        | [.., b'\\', b'x', _, _]
        | [.., b'\\', b'u', _, _, _, _] => true,
        [rest @ .., b'm'] => {
            rest.iter().rfind(|it| !matches!(it, b'0'..=b'9' | b';')) == Some(&b'[')
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}
