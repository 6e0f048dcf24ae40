//! What must hold of muster's parsers for any input. libFuzzer and a seeded test both drive it.

#![allow(clippy::unwrap_used, reason = "it is test code")]

mod external;
mod logs;
mod printable;
mod records;
mod scenarios;
mod secrets;
mod seeds;
#[cfg(test)]
mod tests;

use std::time::Duration;

use muster_lab::{fuzz::Property, guest::talos::trustd, net};
use rustix::time::{ClockId, clock_gettime};

/// Of CPU time, which a busy host does not stretch.
const SLOWEST: Duration = Duration::from_secs(5);

/// Parsers that are fuzzed together.
pub struct Target {
    pub name: &'static str,
    properties: &'static [Property],
}

pub const TARGETS: &[Target] = &[
    Target {
        name: "files",
        properties: &[scenarios::SCENARIO, scenarios::WORD, external::CONFIG],
    },
    Target {
        name: "logs",
        properties: &[logs::LINES, logs::AUDIT, external::LOG],
    },
    Target {
        name: "secrets",
        properties: &[secrets::TOKEN, secrets::KEY, secrets::JSON],
    },
    Target {
        name: "network",
        properties: &[
            net::fuzz::FRAMES,
            net::fuzz::CABLE,
            net::fuzz_registry::REQUEST,
            trustd::fuzz::CALL,
        ],
    },
    Target {
        name: "records",
        properties: &[
            records::RECORDING,
            records::REPORT,
            records::RELEASE,
            records::RESOURCES,
            records::POD_LOGS,
        ],
    },
    Target {
        name: "images",
        properties: &[Property {
            name: "images",
            check: muster_images::fuzz::check,
            seeds: muster_images::fuzz::seeds,
        }],
    },
];

impl Target {
    /// The first byte chooses the property.
    pub fn run(&self, input: &[u8]) {
        if let [choice, rest @ ..] = input {
            run(
                &self.properties[usize::from(*choice) % self.properties.len()],
                rest,
            );
        }
    }

    pub fn seeds(&self) -> impl Iterator<Item = Vec<u8>> {
        self.properties
            .iter()
            .zip(0..)
            .flat_map(|(property, choice)| {
                let seeds = (property.seeds)().into_iter();
                seeds.map(move |seed| [vec![choice], seed].concat())
            })
    }
}

/// Checks it, and that it is quick. Returns whether the input meant anything to the parser.
fn run(property: &Property, input: &[u8]) -> bool {
    let used = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
    let (before, meant_something) = (used(), (property.check)(input));
    assert!(used() - before < SLOWEST, "{} was slow", property.name);
    meant_something
}
