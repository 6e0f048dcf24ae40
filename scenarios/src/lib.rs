//! The scenario catalogue of muster, embedded so that it travels with the binary.

/// Each scenario's name and YAML text, sorted by name.
pub const CATALOGUE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));
