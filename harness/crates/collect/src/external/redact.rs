//! Takes the secrets out of what others wrote, before it is quoted.

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::core::v1::Secret;
use muster_core::redact::{HIDDEN, without_tokens};

/// Secrets also hold ids and names, which are public and occur in other words.
const SHORTEST_SECRET: usize = 12;

/// An API server that refuses an object quotes it, and Helm keeps that as its reason.
pub fn without_data(text: &str, secrets: &[Secret]) -> String {
    let starts = ["\"data\"", "\"data\\", "\"stringData"].into_iter();
    let mut text = match starts.filter_map(|key| text.find(key)).min() {
        Some(start) => format!("{}{HIDDEN}", &text[..start]),
        None => text.to_owned(),
    };
    let values = secrets.iter().flat_map(|it| it.data.iter().flatten());
    for (_, value) in values.filter(|(_, it)| it.0.len() >= SHORTEST_SECRET) {
        text = text
            .replace(&*String::from_utf8_lossy(&value.0), HIDDEN)
            .replace(&BASE64_STANDARD.encode(&value.0), HIDDEN);
    }
    without_tokens(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helms_reason_loses_a_quoted_secret_and_keeps_the_rest() {
        let held = serde_json::json!({"data": {"a": "Y29ycmVjdC1ob3JzZQ==", "id": "YWJj"}});
        let held = [serde_json::from_value(held).unwrap()];
        for (text, expected) in [
            ("abc: correct-horse!", "abc: <hidden>!"),
            ("is Y29ycmVjdC1ob3JzZQ==", "is <hidden>"),
            (r#"bad "{\"data\":{\"new\":\"cut sh"#, r#"bad "{\<hidden>"#),
            (r#"bad {"metadata":{}}"#, r#"bad {"metadata":{}}"#),
        ] {
            assert_eq!(without_data(text, &held), expected);
        }
    }
}
