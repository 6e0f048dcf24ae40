//! What an `apply` step sends.

use std::{collections::BTreeMap, fmt};

use muster_core::{Cluster, printable, unknown_word};
use serde_json::Value;

use super::facts::{fill, with_facts};
use crate::{LabFact, SecretKey};

#[derive(Clone, Debug, PartialEq)]
pub struct Apply {
    pub cluster: Cluster,
    /// At least one. Each has `apiVersion`, `kind` and `metadata.name`.
    pub manifests: Vec<Value>,
    /// What each `${secret.NAME}` stands for.
    pub secrets: BTreeMap<String, SecretValue>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SecretValue {
    pub cluster: Cluster,
    pub namespace: String,
    pub place: SecretKey,
}

impl Apply {
    /// The manifests without their placeholders. `secrets` has a text for each of the step's own.
    pub fn filled(
        &self,
        fact: &impl Fn(LabFact) -> String,
        secrets: &BTreeMap<&String, String>,
    ) -> Result<Vec<Value>, String> {
        let secret = |name: &str| {
            let unknown = || unknown_word("secret", name, &secrets.keys().collect::<Vec<_>>());
            secrets.get(&name.to_owned()).cloned().ok_or_else(unknown)
        };
        let fill = |manifest| match with_facts(manifest, fact)? {
            // A manifest may hold a template of its own that looks the same.
            manifest if secrets.is_empty() => Ok(manifest),
            manifest => fill(&manifest, "${secret.", &secret),
        };
        self.manifests.iter().map(fill).collect()
    }
}

impl fmt::Display for Apply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |value: &Value| printable(value.as_str().unwrap_or("?"));
        match &self.manifests[..] {
            [only] => write!(
                f,
                "{} {}",
                text(&only["kind"]),
                text(&only["metadata"]["name"])
            )?,
            several => write!(f, "{} objects", several.len())?,
        }
        write!(f, " to the {} cluster", self.cluster)
    }
}
