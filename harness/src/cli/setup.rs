//! `muster setup`: what `cargo xtask` does before a run, for a muster that has no checkout.

use anyhow::Context;
use muster_images::{Cache, ContainerImages, DebianGuest, Tool, system};
use muster_lab::{cache, progress::Progress};

use super::{Exit, Outcome, print};

pub async fn set_up() -> Outcome {
    system::check_host()?;
    system::install_missing()?;
    let cache = Cache::from_env()?;
    let _hold = cache::hold(cache.root()).await?;
    let fetch = move || {
        let say = |step: &str| Progress::default().doing(step);
        DebianGuest::ensure(&cache, &say)?;
        ContainerImages::ensure(&cache, &say)?;
        Tool::Helm.ensure(&cache, &say)?;
        Tool::Kubectl.ensure(&cache, &say)
    };
    let kubectl = tokio::task::spawn_blocking(fetch)
        .await
        .context("the set-up broke off")??;
    print(format!(
        "ready to run; a kubectl for labs is {}\n",
        kubectl.display()
    ))?;
    Ok(Exit::Passed)
}
