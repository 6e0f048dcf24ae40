//! The facts of a lab that a chart's values and a manifest can ask for.

use muster_core::words;
use serde_json::Value;

words! {
    /// What `${lab.NAME}` in a value can stand for.
    LabFact, "fact of the lab" {
        Address = "address",
        AuditWebhook = "auditWebhook",
        Datastore = "datastore",
        Registry = "registry",
        KubernetesVersion = "kubernetesVersion",
        EtcdVersion = "etcdVersion",
    }
}

/// Replaces each `${lab.NAME}` in the texts of `values`.
pub fn with_facts(values: &Value, fact: &impl Fn(LabFact) -> String) -> Result<Value, String> {
    fill(values, "${lab.", &|name| name.parse().map(fact))
}

/// Replaces each placeholder that runs from `opening` to a `}`.
pub(crate) fn fill(
    values: &Value,
    opening: &str,
    look_up: &impl Fn(&str) -> Result<String, String>,
) -> Result<Value, String> {
    let inner = |value| fill(value, opening, look_up);
    Ok(match values {
        Value::String(text) => {
            let mut pieces = text.split(opening);
            let mut filled = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                let unclosed = || format!("`{opening}` lacks its closing `}}`");
                let (name, rest) = piece.split_once('}').ok_or_else(unclosed)?;
                filled.extend([&look_up(name)?, rest]);
            }
            filled.into()
        }
        Value::Array(items) => Value::Array(items.iter().map(inner).collect::<Result<_, _>>()?),
        Value::Object(entries) => {
            let entries = entries
                .iter()
                .map(|(key, value)| Ok((key.clone(), inner(value)?)));
            Value::Object(entries.collect::<Result<_, String>>()?)
        }
        other => other.clone(),
    })
}
