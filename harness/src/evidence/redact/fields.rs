//! The secrets that can be told by the name of their field.

use serde_json::Value;

/// Not `key` alone, which is as often that of a label or a taint.
const ENDINGS: [&str; 10] = [
    "token",
    "secret",
    "password",
    "passphrase",
    "auth",
    "credentials",
    "privatekey",
    "accesskey",
    "apikey",
    "secretkey",
];

pub fn secrets_in(value: &Value, found: &mut impl FnMut(&str)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| secrets_in(item, found)),
        Value::Object(fields) => {
            // A container's environment.
            let variable = value["name"]
                .as_str()
                .zip(fields.get("value").filter(|it| it.is_string()));
            let named = fields.iter().map(|(name, value)| (name.as_str(), value));
            for (name, value) in named.chain(variable) {
                match value.as_str() {
                    Some(text) if names_secret(name) && !text.starts_with('/') => found(text),
                    Some(_) => {}
                    None => secrets_in(value, found),
                }
            }
        }
        _ => {}
    }
}

fn names_secret(name: &str) -> bool {
    let name = name.to_lowercase().replace(['-', '_'], "");
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}
