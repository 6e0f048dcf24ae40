//! A report's files, as `muster report` writes them, and the scripts that CI makes them with.

#[path = "../common/mod.rs"]
mod common;
mod files;
mod sample;
