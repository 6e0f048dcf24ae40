//! What must hold of muster's parsers for any input. libFuzzer and a seeded test both drive it.

mod logs;
mod records;
mod scenarios;
mod secrets;
mod seeds;
#[cfg(test)]
mod tests;

use std::{fs, path::Path, time::Duration};

use rustix::time::{ClockId, clock_gettime};
use tempfile::TempDir;

use crate::{external, guest::talos::trustd, net};
pub(crate) use secrets::{SECRET, with_token};
pub(crate) use seeds::recorded_lines;

/// Of CPU time, which a busy host does not stretch.
const SLOWEST: Duration = Duration::from_secs(5);

/// Parsers that are fuzzed together.
pub struct Target {
    pub name: &'static str,
    properties: &'static [Property],
}

pub(crate) struct Property {
    pub name: &'static str,
    /// Panics if it does not hold. Returns whether the input meant anything to the parser.
    pub check: fn(&[u8]) -> bool,
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: &[Target] = &[
    Target {
        name: "files",
        properties: &[scenarios::SCENARIO, scenarios::WORD, external::fuzz::CONFIG],
    },
    Target {
        name: "logs",
        properties: &[logs::LINES, logs::AUDIT, external::fuzz::LOG],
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
    // Its tests are in its own crate.
    #[cfg(fuzzing)]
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
            self.properties[usize::from(*choice) % self.properties.len()].run(rest);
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

impl Property {
    fn run(&self, input: &[u8]) -> bool {
        let used = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
        let (before, meant_something) = (used(), (self.check)(input));
        assert!(used() - before < SLOWEST, "{} was slow", self.name);
        meant_something
    }
}

/// For a parser that takes a path.
pub(crate) fn in_file<T>(name: &str, contents: &[u8], read: impl FnOnce(&Path) -> T) -> T {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join(name);
    fs::write(&path, contents).unwrap();
    read(&path)
}

pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(future)
}

/// Nothing in it can steer a terminal.
#[track_caller]
pub(crate) fn assert_printable(text: &str) {
    let steers = |c: char| c.is_control() && c != '\n';
    assert!(!text.contains(steers), "{text:?}");
}
