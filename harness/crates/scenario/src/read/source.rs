//! From a file's bytes to its raw form, within limits that keep a stranger's file cheap.

use std::{fs::File, path::Path};

use muster_core::{text, units::Size, yaml};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    error::{Checked, Problem},
    raw::KubeYaml,
};

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_EXPANDED_BYTES: usize = 2 << 20;
const CELLS_AT_FULL_SIZE: usize = 4;

pub fn read(path: &Path) -> Checked<String> {
    let bytes = File::open(path)
        .and_then(|file| text::start_of(file, MAX_FILE_BYTES + 1))
        .map_err(|error| Problem::whole_file(format!("cannot read the file: {error}")))?;
    decode(&bytes)
}

/// Those of a file of manifests or values, without the empty ones.
pub fn documents(bytes: &[u8]) -> Checked<Vec<Value>> {
    let text = decode(bytes)?;
    let documents: Vec<KubeYaml> = serde_saphyr::from_multiple_with_options(&text, options(1))
        .map_err(|error| Problem::from(error).with_quoting_hint(&text))?;
    Ok(documents
        .into_iter()
        .map(|it| it.0)
        .filter(|it| !it.is_null())
        .collect())
}

fn decode(bytes: &[u8]) -> Checked<String> {
    check_length(bytes.len(), 1)?;
    text::decode(bytes).map(String::from).map_err(|why| {
        let (line, column) = why.position();
        Problem::on_line(line, column, why.to_string())
    })
}

/// `cells` is how many times the file is read, which share the limits.
pub fn parse<T: DeserializeOwned>(text: &str, cells: usize) -> Checked<T> {
    check_length(text.len(), cells)?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    serde_saphyr::from_str_with_options(text, options(cells))
        .map_err(|error| Problem::from(error).with_quoting_hint(text))
}

fn options(cells: usize) -> serde_saphyr::Options {
    let mut options = yaml::within(
        share(yaml::MAX_NODES, cells),
        share(MAX_EXPANDED_BYTES, cells),
    );
    // As in YAML 1.2, `no` and `on` are text, but for `KubeYaml`.
    options.strict_booleans = true;
    // Kubernetes users write file modes as 0644.
    options.legacy_octal_numbers = true;
    options
}

fn share(limit: usize, cells: usize) -> usize {
    limit / cells.div_ceil(CELLS_AT_FULL_SIZE).max(1)
}

fn check_length(bytes: usize, cells: usize) -> Checked<()> {
    let most = share(MAX_FILE_BYTES, cells);
    if bytes <= most {
        return Ok(());
    }
    let mut message = format!(
        "the file is larger than the limit of {}",
        Size::from_bytes(most as u64)
    );
    if cells > CELLS_AT_FULL_SIZE {
        message += &format!(" for a matrix of {cells} cells");
    }
    Err(Problem::whole_file(message))
}
