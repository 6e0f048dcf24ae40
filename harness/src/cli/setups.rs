//! What each scenario of a run is run with: the command line's guest, or its own Talos version.

use std::{collections::BTreeMap, sync::Arc};

use muster_core::{Error, Guest};
use muster_images::TalosVersion;
use muster_lab::setup::Setup;
use muster_scenario::Scenario;

use super::{args::RunArgs, options, talos};

pub struct Setups {
    pub usual: Arc<Setup>,
    by_version: BTreeMap<TalosVersion, Arc<Setup>>,
}

impl Setups {
    /// Fetches each version and tries each patch now, so that a bad one costs no lab.
    pub async fn prepare(
        usual: Setup,
        scenarios: &[Scenario],
        arguments: &RunArgs,
    ) -> Result<Setups, Error> {
        let usual = Arc::new(usual);
        let mut setups = Setups {
            usual: usual.clone(),
            by_version: BTreeMap::new(),
        };
        let Some(talos) = usual.guest.talos() else {
            return Ok(setups);
        };
        setups
            .by_version
            .insert(talos.configurer.version, usual.clone());
        for scenario in scenarios {
            // A directory of files holds one version.
            if let Some(version) = scenario.talos_version
                && !setups.by_version.contains_key(&version)
                && arguments.talos_assets.is_none()
            {
                let mut options = options::read(arguments).map_err(Error::bad_input)?;
                (options.guest, options.talos.version) = (Some(Guest::Talos), version);
                let setup = Setup::prepare(usual.cache.clone(), options, usual.progress.clone());
                setups.by_version.insert(version, Arc::new(setup.await?));
            }
            if let Ok(setup) = setups.of(scenario)
                && let Some(talos) = setup.guest.talos()
                && (scenario.talos_feature().is_some() || !talos.configurer.patches.is_empty())
            {
                talos::configs(&talos.configurer, scenario).await?;
            }
        }
        Ok(setups)
    }

    /// The error says why the scenario has to be skipped.
    pub fn of(&self, scenario: &Scenario) -> Result<Arc<Setup>, String> {
        let guest = self.usual.guest.kind();
        if let Some(feature) = scenario.talos_feature().filter(|_| guest != Guest::Talos) {
            return Err(format!("it needs {feature}, which the {guest} guest lacks"));
        }
        let Some(version) = scenario.talos_version else {
            return Ok(self.usual.clone());
        };
        let found = self.by_version.get(&version).cloned();
        found.ok_or_else(|| format!("it needs Talos {version}, and --talos-assets holds another"))
    }
}
