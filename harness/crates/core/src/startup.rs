//! How a lab came up.

use serde::{Deserialize, Serialize};

use crate::words;

words! {
    /// Whether a lab was booted or restored from a snapshot.
    Start, "start" {
        Cold = "cold",
        Warm = "warm",
    }
}

/// One part of bringing a lab up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Phase {
    /// What was being done.
    pub name: String,
    /// How long it took.
    pub seconds: f64,
}
