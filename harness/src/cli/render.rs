//! `muster render`.

use std::{
    fs,
    path::{Path, PathBuf},
    slice,
};

use anyhow::{Context, Result, anyhow, ensure};
use muster_core::Error;
use muster_images::Cache;
use muster_lab::{
    cache,
    guest::{GuestOptions, talos::TalosOptions},
    host::private,
    lab::preview,
    progress::Progress,
};
use muster_scenario::Scenario;

use super::{Exit, Outcome, args::RenderArgs, print, select};

/// The first line of each file, by which a later render knows that it may replace it.
const MARK: &str =
    "# Written by `muster render`. Its secrets are throwaway, and open no cluster.\n";

pub async fn render(arguments: RenderArgs) -> Outcome {
    let scenarios = select::named(
        slice::from_ref(&arguments.scenario),
        &arguments.charts.allowed,
    )
    .map_err(Error::bad_input)?;
    let is_whole = |first: &&Scenario| scenarios.iter().all(|it| it.family() == first.family());
    let Some(scenario) = scenarios.first().filter(is_whole) else {
        return Err(Error::bad_input(anyhow!("render takes one scenario")));
    };
    if scenarios.len() > 1 {
        Progress::default().say(format!("rendering the first cell, {}", scenario.name));
    }
    if arguments.out.ancestors().any(Path::is_file) {
        let out = arguments.out.display();
        return Err(Error::bad_input(anyhow!(
            "--out takes a directory, and {out} is or lies in a file"
        )));
    }
    let patches = arguments.patches.read().map_err(Error::bad_input)?;
    let talos = TalosOptions {
        version: arguments.release.talos_version,
        patches,
        ..TalosOptions::default()
    };
    let cache = Cache::from_env()?;
    let _hold = cache::hold(cache.root()).await?;
    let options = GuestOptions::only(arguments.guest, talos);
    let guest = options
        .fetch_config(scenario, &cache, &Progress::new())
        .await?;
    let configs = preview::configs(&*guest, scenario).await?;
    let files: Vec<(PathBuf, String)> = (configs.into_iter())
        .map(|(node, text)| (arguments.out.join(format!("{node}.yaml")), text))
        .collect();
    for (path, _) in &files {
        check_replaceable(path).map_err(Error::bad_input)?;
    }
    let out = &arguments.out;
    fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    for (path, text) in files {
        private::write(&path, MARK.to_owned() + &text)?;
        print(format!("{}\n", path.display()))?;
    }
    Ok(Exit::Passed)
}

fn check_replaceable(path: &Path) -> Result<()> {
    let is_ours = || fs::read(path).is_ok_and(|text| text.starts_with(MARK.as_bytes()));
    ensure!(
        path.symlink_metadata().is_err() || is_ours(),
        "--out would overwrite {}, which muster did not make",
        path.display()
    );
    Ok(())
}
