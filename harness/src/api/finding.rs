//! A diagnosis, as the public API has it.

use muster_core::{public_cause::Cause, public_stage::Stage};
use serde::{Deserialize, Serialize};

/// Why one node is stuck, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "muster_core::Finding")]
#[non_exhaustive]
pub struct Finding {
    /// The stuck node's name. Outside a lab it can be any.
    pub node: String,
    /// The first stage that it still needs.
    pub stage: Stage,
    /// What the evidence points to.
    pub cause: Cause,
    /// The observations behind the cause. These may quote a guest.
    pub evidence: Vec<String>,
    /// What would fix it.
    pub remedy: String,
}

#[doc(hidden)]
impl From<muster_core::Finding> for Finding {
    fn from(finding: muster_core::Finding) -> Finding {
        Finding {
            node: finding.node,
            stage: finding.stage.into(),
            cause: finding.cause.into(),
            evidence: finding.evidence,
            remedy: finding.remedy,
        }
    }
}
