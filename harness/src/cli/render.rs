//! `muster render`.

use std::{
    fs,
    path::{Path, PathBuf},
    slice,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use muster_core::{Error, NodeId};
use muster_images::{Cache, TalosFiles};
use muster_lab::{
    cache,
    guest::{ManagementSecrets, debian, talos::Configurer},
    host::private,
    lab::preview,
    progress::Progress,
    setup,
};
use muster_scenario::Scenario;

use super::{
    Exit, Outcome,
    args::{GuestName, RenderArgs},
    print, select, talos,
};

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
    let patches = arguments.patches.read().map_err(Error::bad_input)?;
    let configs = match arguments.guest {
        GuestName::Talos => {
            let (cache, version) = (
                Cache::from_env()?,
                scenario
                    .talos_version
                    .unwrap_or(arguments.release.talos_version),
            );
            let _hold = cache::hold(cache.root()).await?;
            let files = TalosFiles::installed(&cache, version);
            let configurer = Configurer {
                talosctl: setup::talosctl(files.as_ref(), &cache, &Progress::new()).await?,
                version,
                patches,
            };
            talos::configs(&configurer, scenario).await?
        }
        GuestName::Debian => {
            let patched = (!patches.is_empty()).then_some("Talos config patches");
            if let Some(feature) = scenario.talos_feature().or(patched) {
                return Err(Error::bad_input(anyhow!(
                    "the debian guest cannot have {feature}"
                )));
            }
            debian_configs(scenario)?
        }
    };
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

/// A debian node's configuration is a set of files, shown by their paths in the guest.
fn debian_configs(scenario: &Scenario) -> Result<Vec<(NodeId, String)>> {
    let nodes = preview::nodes(scenario, &Arc::new(ManagementSecrets::generate()?))?;
    let as_yaml = |node| anyhow::Ok(serde_saphyr::to_string(&debian::files(node)?)?);
    (nodes.iter().map(|node| Ok((node.id, as_yaml(node)?)))).collect()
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
