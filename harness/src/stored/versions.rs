//! `versions.json`: what a run was made with.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use muster_collect::files;
use muster_core::{Guest, printable};
use muster_images::Tool;
use muster_lab::{evidence::Evidence, setup::Setup};
use muster_scenario::Scenario;
use serde::{Deserialize, Serialize};

const FILE: &str = "versions.json";
const SIZE_LIMIT: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Versions(BTreeMap<String, String>);

impl Versions {
    pub fn of(setup: &Setup, time_scale: f64) -> Versions {
        let host = rustix::system::uname();
        let mut parts = vec![
            ("muster", env!("CARGO_PKG_VERSION").to_owned()),
            ("guest", setup.guest.kind().to_string()),
            ("accel", setup.accel.to_string()),
            ("time_scale", time_scale.to_string()),
            ("host_kernel", host.release().to_string_lossy().into_owned()),
            ("qemu", setup.qemu.version.clone()),
            ("helm", Tool::Helm.version().to_owned()),
        ];
        parts.extend(setup.guest.versions());
        let parts = parts.into_iter().map(|(part, it)| (part.to_owned(), it));
        Versions(parts.collect())
    }

    /// With the versions that the scenario has chosen for itself.
    pub fn chosen_by(mut self, scenario: &Scenario) -> Versions {
        let tenant = ("tenant_kubernetes", scenario.kubernetes_version);
        let workers = scenario
            .workers
            .kubernetes_version
            .map(|it| ("worker_kubernetes", it));
        for (part, version) in workers.into_iter().chain([tenant]) {
            self.0.insert(part.to_owned(), version.number().to_owned());
        }
        self
    }

    pub fn save(&self, evidence: &Evidence) -> Result<()> {
        evidence.save(FILE, &(serde_json::to_string_pretty(self)? + "\n"))
    }

    /// `None` for a directory that does not say.
    pub fn read(evidence: &Path) -> Option<Versions> {
        let file = files::within(evidence, evidence.join(FILE)).ok()?;
        serde_json::from_slice(&files::start_of(&file, SIZE_LIMIT).ok()?).ok()
    }

    pub fn guest(&self) -> Option<Guest> {
        self.0.get("guest")?.parse().ok()
    }

    /// Each part that both name, and in which they differ.
    pub fn changes_to(&self, now: &Versions) -> Vec<String> {
        let change = |(part, then): (&String, &String)| {
            let now = now.0.get(part).filter(|now| *now != then)?;
            Some(format!("{part} was {:.80}, and is {now}", printable(then)))
        };
        self.0.iter().filter_map(change).collect()
    }
}
