//! What only some scenarios need: add-ons, ISOs, other versions of Kubernetes, and published charts.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;
use muster_core::Error;
use muster_images::{
    Cache, ImageSet,
    registry::{Registries, RemoteChart},
};
use muster_scenario::{Chart, Scenario};

use super::Setup;
use crate::{cache::fetch::ensure, tenant::operators_of};

impl Setup {
    /// Fetches them all, so that one which cannot be had costs no lab.
    pub async fn fetch_extras(&self, scenario: &Scenario) -> muster_core::Result<()> {
        for chart in scenario.charts() {
            self.fetch_charts(chart)
                .await
                .map_err(|it| it.context(scenario.name.clone()))?;
        }
        for operator in operators_of(scenario.stack) {
            operator.fetch(self).await?;
        }
        for images in self.images_for(scenario) {
            self.fetch_images(images).await?;
        }
        for iso in scenario.isos() {
            self.guest.fetch_iso(iso).await?;
        }
        if let Some(version) = scenario.workers.kubernetes_version {
            self.guest.fetch_kubelet(version).await?;
        }
        Ok(())
    }

    /// Those that not every lab has.
    pub fn images_for(&self, scenario: &Scenario) -> BTreeSet<ImageSet> {
        let of_management = scenario
            .control_planes
            .addons
            .iter()
            .filter_map(|it| it.images(self.guest.kubernetes()));
        let of_tenant = scenario
            .addons
            .iter()
            .filter_map(|it| it.images(scenario.kubernetes_version));
        let control_planes = scenario.tenant_versions().map(ImageSet::ControlPlane);
        (of_management.chain(of_tenant).chain(control_planes))
            .filter(|it| *it != ImageSet::BASE)
            .collect()
    }

    /// Returns their layout.
    pub async fn fetch_images(&self, images: ImageSet) -> Result<PathBuf> {
        let build = move |cache: &Cache, say: muster_images::Progress| images.ensure(cache, say);
        Ok(ensure(&self.cache, &self.progress, build).await?.layout)
    }

    /// The archive of each of [`Chart::downloads`].
    pub async fn fetch_charts(&self, chart: &Chart) -> muster_core::Result<Vec<PathBuf>> {
        let registries = Registries::new(self.cache.clone(), &self.registries);
        let wanted = chart.downloads().map_err(Error::bad_input)?;
        (wanted.iter().try_for_each(|it| registries.admit(it))).map_err(Error::bad_input)?;
        let fetch = move || {
            wanted
                .iter()
                .map(|it: &RemoteChart| registries.chart(it))
                .collect::<Result<_>>()
        };
        Ok(tokio::task::spawn_blocking(fetch).await??)
    }
}
