//! `muster clean`.

use anyhow::Context;
use muster_core::{Error, units::Size};
use muster_images::Cache;
use muster_lab::{
    cache::{
        self,
        inventory::{self, Entry, LIMIT_VARIABLE, SECTIONS},
        snapshot,
    },
    host::admission,
    lab,
};
use muster_report::table;

use super::{Exit, Outcome, print};

pub fn clean(dry_run: bool, only_snapshots: bool) -> Outcome {
    let limit = inventory::limit().map_err(Error::bad_input)?;
    let cache = Cache::from_env()?;
    let root = cache.root();
    let mut entries = inventory::entries(root);
    let mut rows = vec![["", "entries", "size"].map(String::from).to_vec()];
    let row = |label: &str, entries: Vec<&Entry>| {
        vec![label.to_owned(), entries.len().to_string(), total(entries)]
    };
    rows.extend(SECTIONS.map(|(section, _)| {
        row(
            section,
            entries
                .iter()
                .filter(|entry| entry.section == section)
                .collect(),
        )
    }));
    rows.push(row("total", entries.iter().collect()));
    print(format!(
        "{} (limit {limit}; {LIMIT_VARIABLE} sets it)\n{}\n",
        root.display(),
        table(&rows).join("\n")
    ))?;

    entries.retain(|entry| !only_snapshots || entry.section == snapshot::DIR);
    if dry_run {
        print(format!("would free {}\n", total(&entries)))?;
        return Ok(Exit::Passed);
    }
    let _alone =
        cache::take_over(root)?.context("a run is using the cache, so nothing was freed")?;
    admission::clear_abandoned(&root.join(lab::DIR));
    entries.iter().try_for_each(Entry::remove)?;
    snapshot::clear_abandoned(root);
    print(format!("freed {}\n", total(&entries)))?;
    Ok(Exit::Passed)
}

fn total<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> String {
    format!(
        "{} MiB",
        entries
            .into_iter()
            .map(|entry| entry.size)
            .sum::<Size>()
            .as_mib()
    )
}
