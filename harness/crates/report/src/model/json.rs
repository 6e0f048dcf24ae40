//! `report.json`.

use std::fmt::Display;

use anyhow::{Result, anyhow, ensure};
use muster_core::printable;
use serde::Deserialize;

use super::FORMAT;
use crate::Report;

#[derive(Deserialize)]
struct Header {
    format: u32,
}

impl Report {
    /// Its name in an `--out` directory.
    pub const FILE: &str = "report.json";

    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// Errors call the input `name`.
    pub fn from_json(json: &[u8], name: impl Display) -> Result<Report> {
        let refusal = |error: serde_json::Error| {
            anyhow!(
                "{name} is not a muster report: {}",
                printable(&error.to_string())
            )
        };
        // The format comes first, as a newer one may not parse at all.
        let Header { format } = serde_json::from_slice(json).map_err(refusal)?;
        ensure!(
            format <= FORMAT,
            "{name} is in report format {format}, and this muster reads up to {FORMAT}; upgrade muster"
        );
        serde_json::from_slice(json).map_err(refusal)
    }
}
