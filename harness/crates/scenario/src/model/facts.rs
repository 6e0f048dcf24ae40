//! The facts of a lab that a chart's values can ask for.

use muster_core::words;
use serde_json::Value;

const FACT_OPENING: &str = "${lab.";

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
    Ok(match values {
        Value::String(text) => {
            let mut pieces = text.split(FACT_OPENING);
            let mut filled = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                let unclosed = || format!("`{FACT_OPENING}` lacks its closing `}}`");
                let (name, rest) = piece.split_once('}').ok_or_else(unclosed)?;
                filled.extend([&fact(name.parse()?), rest]);
            }
            filled.into()
        }
        Value::Array(items) => {
            let items = items.iter().map(|item| with_facts(item, fact));
            Value::Array(items.collect::<Result<_, _>>()?)
        }
        Value::Object(entries) => {
            let fill = |(key, value): (&String, _)| Ok((key.clone(), with_facts(value, fact)?));
            Value::Object(entries.iter().map(fill).collect::<Result<_, String>>()?)
        }
        other => other.clone(),
    })
}
