//! Which Talos to run, and where its files come from.

use anyhow::{Context, Result};
use muster_collect::talos::Talosctl;
use muster_images::{Cache, TalosFiles, TalosIso, TalosVersion, Tool};
use muster_scenario::Iso;

use super::{Configurer, Patches};
use crate::{cache::fetch, progress::Progress};

#[derive(Clone)]
pub struct TalosOptions {
    pub version: TalosVersion,
    /// The user's own, in place of a release.
    pub files: Option<TalosFiles>,
    /// The URL that releases are downloaded from.
    pub releases: String,
    pub patches: Patches,
}

impl Default for TalosOptions {
    fn default() -> TalosOptions {
        TalosOptions {
            version: TalosVersion::DEFAULT,
            files: None,
            releases: TalosFiles::RELEASES.into(),
            patches: Patches::default(),
        }
    }
}

impl TalosOptions {
    pub fn is_cached(&self, cache: &Cache) -> bool {
        TalosFiles::installed(cache, self.version).is_some()
    }

    pub async fn fetch_files(&self, cache: &Cache, progress: &Progress) -> Result<TalosFiles> {
        if let Some(files) = &self.files {
            return Ok(files.clone());
        }
        let (version, releases) = (self.version, self.releases.clone());
        let download = move |cache: &Cache, say: muster_images::Progress| {
            TalosFiles::ensure(cache, version, &releases, say)
        };
        fetch::ensure(cache, progress, download).await
    }

    pub async fn fetch_iso(
        &self,
        iso: &Iso,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<TalosIso> {
        let (options, schematic) = (self.clone(), iso.schematic.clone());
        let get =
            move |cache: &Cache, say: muster_images::Progress| match (schematic, options.files) {
                (Some(id), _) => {
                    TalosIso::of_schematic(cache, options.version, &id, TalosIso::FACTORY, say)
                }
                (None, Some(files)) => {
                    TalosIso::beside(&files).context("`boot: iso` needs an ISO in --talos-assets")
                }
                (None, None) => {
                    TalosIso::of_release(cache, options.version, &options.releases, say)
                }
            };
        fetch::ensure(cache, progress, get).await
    }

    /// With the talosctl that came with the release's files, or else the pinned one.
    pub async fn fetch_config(&self, cache: &Cache, progress: &Progress) -> Result<Configurer> {
        let files = self
            .files
            .clone()
            .or_else(|| TalosFiles::installed(cache, self.version));
        let talosctl = match files.as_ref().and_then(TalosFiles::talosctl) {
            Some(own) => own,
            None => fetch::tool(Tool::Talosctl, cache, progress).await?,
        };
        Ok(Configurer {
            talosctl: Talosctl(talosctl),
            version: self.version,
            patches: self.patches.clone(),
        })
    }
}
