//! Lists the YAML files beside this one, so that adding a file adds a scenario, and the files of
//! the charts that they install.

use std::{
    env,
    error::Error,
    fs, io,
    path::{Path, PathBuf},
};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=.");
    let top = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let mut entries = Vec::new();
    for entry in fs::read_dir(&top)? {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|extension| extension == "yaml")
        {
            let name = path.file_stem().unwrap_or_default();
            entries.push(format!("({name:?}, include_str!({path:?}))"));
        }
    }
    write_list("catalogue.rs", entries)?;

    let mut entries = Vec::new();
    for path in files_below(&top.join("charts"))? {
        let name = path.strip_prefix(&top)?;
        entries.push(format!("({name:?}, include_bytes!({path:?}))"));
    }
    write_list("charts.rs", entries)
}

fn files_below(path: &Path) -> io::Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let below = fs::read_dir(path)?.map(|entry| files_below(&entry?.path()));
    Ok(below.collect::<io::Result<Vec<_>>>()?.concat())
}

fn write_list(name: &str, mut entries: Vec<String>) -> Result<(), Box<dyn Error>> {
    entries.sort();
    let list = PathBuf::from(env::var("OUT_DIR")?).join(name);
    Ok(fs::write(list, format!("&[{}]", entries.join(",")))?)
}
