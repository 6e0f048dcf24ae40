//! The scenario catalogue of muster, embedded so that it travels with the binary.

#![warn(missing_docs)]

/// Each scenario's name and YAML text, sorted by name.
pub const CATALOGUE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));

/// Each file of the charts that the scenarios install: its path from their directory, and its bytes.
pub const CHART_FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/charts.rs"));

/// The JSON Schema of a scenario file, for editors.
pub const SCHEMA: &str = include_str!("../schema.json");
