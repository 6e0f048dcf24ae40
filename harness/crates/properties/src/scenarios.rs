//! Scenario files, and the words and quantities in them.

use std::{fmt::Debug, str::FromStr};

use muster_core::{
    BootstrapToken, Cause, NodeId, Stage, printable, text,
    units::{Size, format_duration, parse_duration},
};
use muster_lab::fuzz::Property;
use muster_scenario::Scenario;

use crate::{printable::assert_printable, seeds};

/// A file prints to one that means the same, or is refused in one clean line.
pub const SCENARIO: Property = Property {
    name: "scenario",
    check: |input| {
        let Ok(text) = text::decode(input) else {
            return false;
        };
        let cells = Scenario::parse_all(&text, "f").unwrap_or_else(|error| {
            let said = error.to_string();
            assert!(!said.contains(char::is_control), "{said:?}");
            Vec::new()
        });
        cells.last().cloned().map(round_trip).is_some()
    },
    seeds: || {
        let catalogue = muster_scenarios::CATALOGUE.iter();
        let mut all: Vec<_> = catalogue.map(|(_, text)| (*text).to_owned()).collect();
        for block in seeds::text("../../../docs/scenarios.md")
            .split("```yaml\n")
            .skip(1)
        {
            all.extend(block.split("```").next().map(str::to_owned));
        }
        let faults = seeds::text("../../../docs/faults.md");
        for row in faults.lines().filter(|row| row.starts_with("| `{")) {
            let fault = row.split('`').nth(1).unwrap();
            all.push(format!("name: a\nsteps: [start: workers, inject: {fault}]"));
        }
        let wide = format!("\u{feff}{}", all[0])
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        all.into_iter().map(Vec::from).chain([wide]).collect()
    },
};

/// What parses is written so that it parses to the same.
pub const WORD: Property = Property {
    name: "word",
    check: |input| {
        let text = &*String::from_utf8_lossy(input);
        let line = printable(text);
        assert!(!line.contains(char::is_control) && !line.contains("##["));
        let duration = parse_duration(text).inspect(|duration| {
            assert_eq!(parse_duration(&format_duration(*duration)), Ok(*duration));
        });
        duration.is_ok()
            | reads_back(text, |size: &Size| String::from(*size))
            | reads_back(text, BootstrapToken::reveal)
            | reads_back(text, NodeId::to_string)
            | reads_back(text, Stage::to_string)
            | reads_back(text, Cause::to_string)
    },
    seeds: || {
        let words = "1.5GiB 2048Mi 100B 1d2h3m4.5s6ms 90s worker-12 ready wrong-ca \
            abcdef.0123456789abcdef \x1b[1;31m##[error]";
        words.split(' ').map(Vec::from).collect()
    },
};

fn round_trip(scenario: Scenario) {
    let meaning = |mut scenario: Scenario| {
        scenario.steps.iter_mut().for_each(|step| step.line = 0);
        scenario.cell = None;
        scenario
    };
    let yaml = scenario.to_yaml();
    assert_printable(&yaml);
    let again = Scenario::parse_all(&yaml, "f").unwrap_or_else(|error| panic!("{error}\n{yaml}"));
    assert_eq!(
        again.into_iter().map(meaning).collect::<Vec<_>>(),
        [meaning(scenario)]
    );
}

fn reads_back<T: FromStr + PartialEq + Debug>(text: &str, write: fn(&T) -> String) -> bool {
    let check = |value: T| assert_eq!(write(&value).parse().ok(), Some(value));
    text.parse().map(check).is_ok()
}
