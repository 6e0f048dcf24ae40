//! The log lines that findings quote.

use serde::{Deserialize, Serialize};

/// A quoted line of a log, among its neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The entry of a finding's `evidence` that quotes it.
    pub quote: String,
    /// Relative to the run's evidence directory.
    pub file: String,
    /// The number of the quoted line, from 1.
    pub line: usize,
    /// The number of the first of `lines`.
    pub first_line: usize,
    pub lines: Vec<String>,
}
