//! From a file's bytes to its written form, within limits that keep a stranger's file cheap.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_saphyr::{Budget, Options};

use super::error::{Checked, Problem};
use crate::host::text;

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 48;
/// Keys, values, lists and maps, with aliases expanded.
const MAX_NODES: usize = 100_000;
const MAX_EXPANDED_BYTES: usize = 8 << 20;
const CELLS_AT_FULL_SIZE: usize = 4;

pub(super) fn read(path: &Path) -> Checked<String> {
    let bytes = text::start_of(path, MAX_FILE_BYTES + 1)
        .map_err(|error| Problem::whole_file(format!("cannot read the file: {error}")))?;
    check_length(bytes.len())?;
    text::decode(&bytes).ok_or_else(|| Problem::whole_file("the file is not UTF-8 or UTF-16 text"))
}

/// `cells` is how many times the file is read, which share the limits.
pub(super) fn parse<T: DeserializeOwned>(text: &str, cells: usize) -> Checked<T> {
    check_length(text.len())?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    Ok(serde_saphyr::from_str_with_options(text, options(cells))?)
}

fn check_length(bytes: usize) -> Checked<()> {
    if bytes > MAX_FILE_BYTES {
        return Err(Problem::whole_file(
            "the file is larger than the limit of 1MiB",
        ));
    }
    Ok(())
}

fn options(cells: usize) -> Options {
    let share = cells.div_ceil(CELLS_AT_FULL_SIZE).max(1);
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.max_nodes = MAX_NODES / share;
    budget.max_total_scalar_bytes = MAX_EXPANDED_BYTES / share;
    budget.max_recorded_anchor_events = 2 * MAX_NODES;
    budget.max_recorded_anchor_bytes = MAX_EXPANDED_BYTES;
    // One anchor used by every step is fair use; the totals already bound its cost.
    budget.enforce_alias_anchor_ratio = false;

    let mut options = Options::default();
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = 2 * MAX_NODES;
    // In a manifest, `no` and `on` stay text.
    options.strict_booleans = true;
    // Kubernetes users write file modes as 0644.
    options.legacy_octal_numbers = true;
    options.with_snippet = false;
    options
}
