//! The redactor, with secrets planted in any text.

use base64::{Engine, prelude::BASE64_STANDARD};
use muster_core::redact::Redactor;
use muster_lab::fuzz::Property;
use serde_json::Value;

/// The private half of the planted token. Neither end is a hex digit, or a fingerprint could
/// complete a piece of it by chance.
pub const SECRET: &str = "q7w3e9r1t5y8u2iz";
const KEY_LINE: &str = "MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQg";
/// Where a secret is planted.
const PLACE: char = '*';

/// A token goes wherever no letter or digit touches it, and leaves its id.
pub const TOKEN: Property = Property {
    name: "token",
    check: |input| {
        let Some(text) = with_token(input) else {
            return false;
        };
        let redactor = Redactor::new().unwrap();
        let mut lines = redactor.lines();
        let streamed = text.lines().map(|line| lines.next(line) + "\n").collect();
        // A key that was cut short takes the token's id with it, and the rest has no shape.
        if !text.contains("PRIVATE KEY-----") {
            for clean in [redactor.text(&text), streamed] {
                assert!(!clean.contains(SECRET), "{clean:?}");
            }
            let packed = redactor.text(&BASE64_STANDARD.encode(&text));
            assert!(packed.contains("<secret:"), "{packed}");
        }
        assert!(!redactor.with_other_tokens(&text).contains(SECRET));
        redactor.learn(SECRET);
        assert!(!redactor.text(&text).contains(SECRET));
        true
    },
    seeds,
};

/// A key on lines of its own goes, whatever is around it.
pub const KEY: Property = Property {
    name: "key",
    check: |input| {
        let text = String::from_utf8_lossy(input);
        let Some((before, after)) = text.split_once(PLACE).filter(|_| !text.contains(KEY_LINE))
        else {
            return false;
        };
        let key = format!("-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n-----END PRIVATE KEY-----");
        let (text, redactor) = (format!("{before}{key}{after}"), Redactor::new().unwrap());
        let mut lines = redactor.lines();
        let streamed = text.lines().map(|line| lines.next(line)).collect();
        for clean in [redactor.text(&text), streamed] {
            assert!(!clean.contains(KEY_LINE), "{clean:?}");
        }
        true
    },
    seeds,
};

/// JSON stays JSON, as the recording must, and what its fields give away is learnt.
pub const JSON: Property = Property {
    name: "redacted JSON",
    check: |input| {
        let redactor = Redactor::new().unwrap();
        let text = Value::from(with_token(input).unwrap_or(String::from_utf8_lossy(input).into()));
        let clean = redactor.text(&text.to_string());
        assert!(serde_json::from_str::<String>(&clean).is_ok(), "{clean}");
        if let Ok(fields) = serde_json::from_slice(input) {
            redactor
                .learn_fields(&serde_json::json!([{"password": SECRET}, Value::Object(fields)]));
            assert!(!redactor.text(&format!("{text}{SECRET}")).contains(SECRET));
        }
        clean.contains("<secret:")
    },
    seeds,
};

/// The text with a token in its first place, if that has edges.
pub fn with_token(input: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(input);
    let (before, after) = text.split_once(PLACE)?;
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    // The fuzzer learns the secret from comparisons, and would plant it without its id.
    let is_fair =
        !before.ends_with(is_plain) && !after.starts_with(is_plain) && !text.contains(SECRET);
    is_fair.then(|| format!("{before}abcdef.{SECRET}{after}"))
}

fn seeds() -> Vec<Vec<u8>> {
    let key = "-----BEGIN EC PRIVATE KEY-----\nAAAABBBBCCCCDDDD\n-----END EC PRIVATE KEY-----";
    let seeds = [
        "--token=*.",
        "GET https://a/*/b?c=%20 \\n \\u003e \x1b[31m é",
        "* Bearer eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2lnbmVk",
        r#"{"env": [{"name": "A_TOKEN", "value": "correct horse"}], "secret": "*"}"#,
        "ghijkl.0123456789abcdef, *, 0123456789abcdef",
        "-----BEGIN CERTIFICATE-----\n*\n-----END CERTIFICATE-----",
        &format!("{key}\n*"),
        &format!("* {}", BASE64_STANDARD.encode(BASE64_STANDARD.encode(key))),
    ];
    seeds.map(Vec::from).into()
}
