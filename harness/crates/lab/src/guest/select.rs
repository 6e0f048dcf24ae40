//! Picks a guest. Only this file matches on which one it is.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use muster_core::{Accel, Error, Guest};
use muster_images::{Cache, TalosVersion};
use muster_scenario::Scenario;

use super::{
    GuestConfig, GuestOs,
    debian::{self, Debian, DebianConfig},
    talos::{self, Talos, TalosOptions},
};
use crate::{progress::Progress, vm::Boot};

pub struct GuestOptions {
    /// `None` leaves the choice to muster.
    wanted: Option<Guest>,
    talos: TalosOptions,
}

impl GuestOptions {
    pub fn only(guest: Guest, talos: TalosOptions) -> GuestOptions {
        GuestOptions {
            wanted: Some(guest),
            talos,
        }
    }

    /// The guest is the one that is `wanted`, or else that the options imply, or else the `usual` one.
    pub fn new(
        wanted: Option<Guest>,
        usual: Option<Guest>,
        talos: TalosOptions,
    ) -> Result<GuestOptions> {
        // A run that ignored them would pass without testing what was asked for.
        if talos.files.is_some() || !talos.patches.is_empty() {
            ensure!(
                wanted.is_none_or(|it| it == Guest::Talos),
                "--talos-assets and the --talos-patch flags need --guest talos"
            );
            return Ok(GuestOptions::only(Guest::Talos, talos));
        }
        Ok(GuestOptions {
            wanted: wanted.or(usual),
            talos,
        })
    }

    /// The guest and its release, for the report of a run that ended before it had chosen.
    pub fn presumed(&self) -> (Guest, Option<TalosVersion>) {
        match self.wanted {
            Some(Guest::Talos) => (Guest::Talos, Some(self.talos.version)),
            Some(Guest::Debian) | None => (Guest::Debian, None),
        }
    }

    /// What to try KVM with: the guest that is at hand, or will be needed anyway.
    pub async fn probe(&self, cache: &Cache, progress: &Progress) -> Result<Boot> {
        let at_hand = if self.talos.is_cached(cache) {
            Guest::Talos
        } else {
            Guest::Debian
        };
        Ok(match self.wanted.unwrap_or(at_hand) {
            Guest::Debian => debian::probe(&Debian::fetch(cache, progress).await?.files),
            Guest::Talos => {
                talos::boot(&self.talos.fetch_files(cache, progress).await?, Accel::Kvm)
            }
        })
    }

    /// Fetches and builds whatever the cache lacks of the guest.
    pub async fn fetch(
        self,
        accel: Accel,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<Arc<dyn GuestOs>> {
        let guest = match self.wanted {
            Some(guest) => guest,
            None => self.choose(accel, cache, progress).await,
        };
        Ok(match guest {
            Guest::Debian => Arc::new(Debian::fetch(cache, progress).await?),
            Guest::Talos => Arc::new(Talos::fetch(self.talos, cache, progress).await?),
        })
    }

    /// What configures this scenario's nodes, without the files that they boot from.
    pub async fn fetch_config(
        mut self,
        scenario: &Scenario,
        cache: &Cache,
        progress: &Progress,
    ) -> muster_core::Result<Box<dyn GuestConfig>> {
        match self.presumed().0 {
            Guest::Debian => {
                let patched = (!self.talos.patches.is_empty()).then_some("Talos config patches");
                match scenario.talos_feature().or(patched) {
                    Some(feature) => Err(Error::bad_input(anyhow!(
                        "the debian guest cannot have {feature}"
                    ))),
                    None => Ok(Box::new(DebianConfig)),
                }
            }
            Guest::Talos => {
                self.talos.version = scenario.talos_version.unwrap_or(self.talos.version);
                Ok(Box::new(self.talos.fetch_config(cache, progress).await?))
            }
        }
    }

    /// Talos is slow to emulate, so without KVM it is only used by those who have got its files.
    async fn choose(&self, accel: Accel, cache: &Cache, progress: &Progress) -> Guest {
        let why = if self.talos.is_cached(cache) || accel == Accel::Kvm {
            match self.talos.fetch_files(cache, progress).await {
                Ok(_) => return Guest::Talos,
                Err(error) => format!("Talos cannot be had ({error:#}); pass --talos-assets DIR"),
            }
        } else {
            "Talos is slow without KVM; pass --guest talos".to_owned()
        };
        progress.say(format!("using the debian guest, as {why} to use Talos"));
        Guest::Debian
    }
}

/// What the scenario asks for that this guest lacks, if anything.
pub fn unsupported(guest: Guest, scenario: &Scenario) -> Option<&'static str> {
    match guest {
        Guest::Debian => scenario.talos_feature(),
        Guest::Talos => None,
    }
}

/// Whether a line of any guest's console shows that its kernel has started its first process.
pub fn shows_boot(line: &str) -> bool {
    Guest::ALL.into_iter().any(|guest| match guest {
        Guest::Debian => debian::stage_on_console(line).is_some(),
        Guest::Talos => line.contains(muster_collect::talos::logs::BOOTING),
    })
}
