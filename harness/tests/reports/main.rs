//! A report's files, as `muster report` writes them, and the scripts that CI makes them with.

mod action;
mod browser;
#[path = "../common/mod.rs"]
mod common;
mod files;
mod page;
mod quotes;
mod release;
mod sample;
mod scripts;
