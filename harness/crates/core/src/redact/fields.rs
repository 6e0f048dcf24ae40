//! The secrets that can be told by the name of their field.

use serde_json::Value;

/// Not `key` alone, which is as often that of a label or a taint.
const ENDINGS: [&str; 12] = [
    "token",
    "secret",
    "password",
    "passphrase",
    "auth",
    "credentials",
    "privatekey",
    "accesskey",
    "apikey",
    "authkey",
    "sharedkey",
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
                    Some(text) if is_secret(name, text) => found(text),
                    _ => secrets_in(value, found),
                }
            }
        }
        Value::String(text) if !text.contains(char::is_whitespace) => {
            in_assignment(text, found);
            in_url(text, found);
        }
        _ => {}
    }
}

/// As in a Talos extension's environment. Not a flag, whose value is more often a Secret's name.
fn in_assignment(text: &str, found: &mut impl FnMut(&str)) {
    let is_variable = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match text.split_once('=') {
        Some((name, value)) if is_variable(name) && is_secret(name, value) => found(value),
        _ => {}
    }
}

/// A proxy's password, or the token in the query of a SideroLink address.
fn in_url(text: &str, found: &mut impl FnMut(&str)) {
    let Some((_, url)) = text.split_once("://") else {
        return;
    };
    let (place, query) = url.split_once('?').unwrap_or((url, ""));
    let authority = place.split('/').next().unwrap_or(place);
    let login = authority.rsplit_once('@').map(|(login, _)| login);
    if let Some((_, password)) = login.and_then(|it| it.split_once(':')) {
        found(password);
    }
    query.split('&').for_each(|it| in_assignment(it, found));
}

/// A value that begins with a slash is the path of a file that holds the secret.
fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_lowercase().replace(['-', '_'], "");
    ENDINGS.iter().any(|ending| name.ends_with(ending)) && !value.starts_with('/')
}
