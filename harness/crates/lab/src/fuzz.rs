//! What the parsers' properties are written with. See `docs/fuzzing.md`.

use std::{fs, path::Path};

use tempfile::TempDir;

pub struct Property {
    pub name: &'static str,
    /// Panics if it does not hold. Returns whether the input meant anything to the parser.
    pub check: fn(&[u8]) -> bool,
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// For a parser that takes a path.
pub fn in_file<T>(name: &str, contents: &[u8], read: impl FnOnce(&Path) -> T) -> T {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join(name);
    fs::write(&path, contents).unwrap();
    read(&path)
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(future)
}
