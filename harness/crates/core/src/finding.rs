//! What diagnosis concludes.

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Cause, stage::Stage};

/// Why one node is stuck, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Finding {
    /// The stuck node's name. Outside a lab it can be any.
    pub node: String,
    /// The first stage that it still needs.
    pub stage: Stage,
    /// What the evidence points to.
    #[serde(deserialize_with = "cause_or_unknown")]
    pub cause: Cause,
    /// The observations behind the cause. These may quote a guest.
    #[serde(default)]
    pub evidence: Vec<String>,
    /// What would fix it.
    #[serde(default)]
    pub remedy: String,
}

/// What is known of a node that nothing proves to be stuck, or to have joined.
#[derive(Debug, Serialize)]
pub struct Undecided {
    pub node: String,
    /// The first stage that it is not known to have passed.
    pub needs: Stage,
    /// Its most telling errors.
    pub evidence: Vec<String>,
    /// What to collect next.
    pub next: String,
}

/// Causes are added without a new report format, so a report may name one that this build lacks.
fn cause_or_unknown<'de, D: Deserializer<'de>>(input: D) -> Result<Cause, D::Error> {
    Ok(String::deserialize(input)?
        .parse()
        .unwrap_or(Cause::Unknown))
}
