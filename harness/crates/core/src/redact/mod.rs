//! Replaces secrets by fingerprints: equal secrets stay equal, and none can be guessed from its
//! fingerprint, since the key is never written down.
//!
//! A secret is known by its shape, or because it was learnt from a field that names it as one.

mod fields;
mod shapes;
#[cfg(test)]
mod tests;
mod tokens;

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{BootstrapToken, lock};
use shapes::{KEY_BEGINS, KEY_ENDS};
use tokens::replace_tokens;
pub use tokens::{HIDDEN, without_tokens};

/// A shorter one would also be found in other words.
const SHORTEST_SECRET: usize = 8;
/// Each is searched for in every line.
const MOST_SECRETS: usize = 1000;
/// A kubeconfig in a Secret holds its key in base64 twice over.
const BASE64_DEPTH: u8 = 2;
/// An 8192-bit RSA key has about a hundred.
const MOST_KEY_LINES: u8 = 128;

#[derive(Clone)]
pub struct Redactor(Arc<Shared>);

struct Shared {
    key: [u8; 32],
    known: Mutex<BTreeSet<String>>,
}

impl Redactor {
    pub fn new() -> Result<Redactor> {
        let mut key = [0; 32];
        getrandom::fill(&mut key)?;
        Ok(Redactor(Arc::new(Shared {
            key,
            known: Mutex::default(),
        })))
    }

    /// From now on it is replaced wherever it stands. Of a token, that is the private half.
    pub fn learn(&self, secret: &str) {
        let token = secret.trim().parse::<BootstrapToken>().ok();
        let secret = token.as_ref().map_or(secret.trim(), BootstrapToken::secret);
        let mut known = lock(&self.0.known);
        if secret.len() >= SHORTEST_SECRET && !secret.contains('\n') && known.len() < MOST_SECRETS {
            known.insert(secret.to_owned());
        }
    }

    /// Learns the passwords and the like in a configuration or an object, by their fields' names.
    pub fn learn_fields(&self, value: &Value) {
        fields::secrets_in(value, &mut |secret| self.learn(secret));
    }

    pub fn text(&self, text: &str) -> String {
        self.redact(text, BASE64_DEPTH)
    }

    /// For a value that is secret as a whole. A token keeps its id.
    pub fn hide(&self, secret: &[u8]) -> String {
        let token = str::from_utf8(secret).ok().map(str::trim);
        match token.and_then(|text| text.parse::<BootstrapToken>().ok()) {
            Some(token) => format!("{}.{}", token.id(), self.hide(token.secret().as_bytes())),
            None => format!("<secret:{}>", self.fingerprint(secret)),
        }
    }

    /// Gives each token its fingerprint as its private half, so that the text still works.
    pub fn with_other_tokens(&self, text: &str) -> String {
        let forms = |token: BootstrapToken| {
            let (old, new) = (token.secret(), self.fingerprint(token.secret().as_bytes()));
            let whole = [token.reveal(), format!("{}.{new}", token.id())];
            let half = [old.to_owned(), new];
            let encoded = |pair: [String; 2]| pair.map(|it| BASE64_STANDARD.encode(it));
            [encoded(whole), encoded(half.clone()), half].map(<(String, String)>::from)
        };
        tokens::replace_all(text, &tokens::tokens_in(text).flat_map(forms).collect())
    }

    /// For a log that arrives line by line.
    pub fn lines(&self) -> Lines {
        Lines {
            redactor: self.clone(),
            key_lines_left: 0,
        }
    }

    /// Sixteen hex digits, which is also the form of a token's private half.
    fn fingerprint(&self, secret: &[u8]) -> String {
        let digest = Sha256::new_with_prefix(self.0.key).chain_update(secret);
        let digest = digest.finalize();
        digest[..8].iter().map(|it| format!("{it:02x}")).collect()
    }

    fn redact(&self, text: &str, depth: u8) -> String {
        let text = shapes::replace_keys(text, |body| self.hide(body.as_bytes()));
        let (mut clean, mut copied) = (String::with_capacity(text.len()), 0);
        for (start, word) in shapes::words(&text) {
            if let Some(replacement) = self.redact_word(word, depth) {
                clean += &text[copied..start];
                clean += &replacement;
                copied = start + word.len();
            }
        }
        clean += &text[copied..];
        self.redact_known(replace_tokens(&clean, |it| self.hide(it.as_bytes())))
    }

    fn redact_word(&self, word: &str, depth: u8) -> Option<String> {
        if let Some(token) = shapes::web_token_in(word) {
            return Some(word.replace(token, &self.hide(token.as_bytes())));
        }
        let (depth, decoded) = (depth.checked_sub(1)?, shapes::decode(word)?);
        (self.redact(&decoded, depth) != decoded).then(|| self.hide(decoded.as_bytes()))
    }

    fn redact_known(&self, text: String) -> String {
        let known = lock(&self.0.known);
        let mut found: Vec<_> = known
            .iter()
            .filter(|it| text.contains(it.as_str()))
            .collect();
        // One may be part of another.
        found.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let hide = |text: String, it: &&String| text.replace(*it, &self.hide(it.as_bytes()));
        found.iter().fold(text, hide)
    }
}

/// Remembers that a private key began on an earlier line.
pub struct Lines {
    redactor: Redactor,
    key_lines_left: u8,
}

impl Lines {
    pub fn next(&mut self, line: &str) -> String {
        let was_in_key = self.key_lines_left > 0;
        self.key_lines_left = match (line.rfind(KEY_BEGINS), line.rfind(KEY_ENDS)) {
            (begin, end) if begin > end && shapes::opens_key(line) => MOST_KEY_LINES,
            (_, Some(_)) => 0,
            _ => self.key_lines_left.saturating_sub(1),
        };
        let body = shapes::key_line(line).filter(|_| was_in_key);
        match body {
            Some(body) => self
                .redactor
                .text(&line.replace(body, &self.redactor.hide(body.as_bytes()))),
            None => self.redactor.text(line),
        }
    }
}
