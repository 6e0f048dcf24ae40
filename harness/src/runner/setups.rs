//! What each scenario of a series is run with: the usual guest, or the release that it names.

use std::{collections::BTreeMap, sync::Arc};

use muster_core::Result;
use muster_lab::{guest, lab::preview, setup::Setup};
use muster_scenario::Scenario;

/// The error says why the scenario has to be skipped.
type Choice = Result<Arc<Setup>, String>;

pub struct Setups {
    pub usual: Arc<Setup>,
    by_name: BTreeMap<String, Choice>,
}

impl Setups {
    /// Fetches each release and chart, and tries each patch now, so that a bad one costs no lab.
    pub async fn prepare(usual: Setup, scenarios: &[Scenario]) -> Result<Setups> {
        let (usual, mut by_name) = (Arc::new(usual), BTreeMap::new());
        for scenario in scenarios {
            let choice = choose(&usual, scenario).await?;
            if let Ok(setup) = &choice {
                if setup.guest.config().has_user_input(scenario) {
                    preview::configs(setup.guest.config(), scenario).await?;
                }
                setup.fetch_extras(scenario).await?;
            }
            by_name.insert(scenario.name.clone(), choice);
        }
        Ok(Setups { usual, by_name })
    }

    pub fn of(&self, scenario: &Scenario) -> Choice {
        let choice = self.by_name.get(&scenario.name).cloned();
        choice.unwrap_or_else(|| Ok(self.usual.clone()))
    }
}

async fn choose(usual: &Arc<Setup>, scenario: &Scenario) -> Result<Choice> {
    let kind = usual.guest.kind();
    if let Some(feature) = guest::unsupported(kind, scenario) {
        return Ok(Err(format!(
            "it needs {feature}, which the {kind} guest lacks"
        )));
    }
    let Some(release) = scenario
        .talos_version
        .filter(|it| Some(*it) != usual.guest.release())
    else {
        return Ok(Ok(usual.clone()));
    };
    let other = usual
        .guest
        .with_release(release, &usual.cache, &usual.progress)
        .await?;
    Ok(other.map(|guest| {
        Arc::new(Setup {
            guest,
            ..Setup::clone(usual)
        })
    }))
}
