//! Seeded random logs, made from real lines.

use fastrand::Rng;
use muster_collect::{
    external::{Log, NODE, Position},
    logs,
};
use muster_core::{CONSOLE, Event};

use super::{diagnosed, forms};

const REAL: [&str; 2] = [
    include_str!("../../../tests/data/talos-v1.11.6/small-disk/console.log"),
    include_str!("../../../tests/data/talos-v1.11.6/token-missing/services.log"),
];
const SECRET: &str = "0123456789abcdef";
#[rustfmt::skip]
const PIECES: [&str; 18] = [
    "\n", "\nE0102 ", " ", "\"", "{\"", "}", "\\", "\\u001b", "é", "🦀", "\0", "\x1b[31m", "\u{202e}",
    "] [talos] ", "] node: ", "] Kernel panic - not syncing", "command failed", " abcdef.0123456789abcdef ",
];

/// It begins with a whole line, as a file does.
fn damaged_log(random: &mut Rng) -> String {
    let real: Vec<_> = REAL[random.usize(..REAL.len())].lines().collect();
    let mut log = "the log begins here\n".to_owned();
    for _ in 0..random.usize(..8) {
        let mut line: Vec<_> = real[random.usize(..real.len())]
            .trim_end()
            .chars()
            .collect();
        if random.bool() {
            let start = random.usize(..=line.len());
            let end = line.len().min(start + random.usize(..9));
            let noise =
                (0..random.usize(..5)).flat_map(|_| PIECES[random.usize(..PIECES.len())].chars());
            line.splice(start..end, noise);
        }
        log.extend(line.into_iter().chain(['\n']));
    }
    log
}

fn read(bytes: &[u8]) -> Log {
    Log::read(bytes).unwrap()
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let summary = |log: Log| (log.position, format!("{:?}", log.log_errors));
    let mut placed = 0;
    for seed in 0..100 {
        let text = damaged_log(&mut Rng::with_seed(seed));
        let clean = summary(read(text.as_bytes()));
        placed += usize::from(clean.0.is_some());
        for (number, form) in forms(&text).iter().enumerate() {
            assert_eq!(summary(read(form)), clean, "seed {seed}, form {number}");
        }
    }
    assert!(placed > 10, "only {placed} logs showed a stage");
}

#[test]
fn a_log_that_is_cut_short_never_shows_more() {
    let rank = |it: Position| (it.needs.is_none(), it.needs);
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let text = damaged_log(&mut random);
        let bytes = &forms(&text)[random.usize(..5)];
        let whole = read(bytes).position.map(rank);
        let start = read(&bytes[..random.usize(..=bytes.len())]);
        assert!(start.position.map(rank) <= whole, "seed {seed}");
    }
}

#[tokio::test]
async fn no_finding_quotes_a_token() {
    let mut found = 0;
    for seed in 0..200 {
        let text = damaged_log(&mut Rng::with_seed(seed)) + "E0102 command failed";
        for finding in diagnosed(text.as_bytes()).await.findings {
            found += usize::from(finding.evidence.concat().contains("<hidden>"));
            assert!(!format!("{finding:?}").contains(SECRET), "seed {seed}");
        }
    }
    assert!(found > 0, "no log had a token to hide");
}

#[test]
fn a_labs_parsers_quote_no_more_than_a_line_holds() {
    let mut events = 0;
    for seed in 0..500 {
        for line in damaged_log(&mut Rng::with_seed(seed)).lines() {
            let heard = [
                logs::event(NODE, CONSOLE, line),
                muster_collect::talos::logs::console_event(NODE, line),
                muster_collect::talos::logs::service_event(NODE, line),
            ];
            for event in heard.into_iter().flatten() {
                events += 1;
                if let Event::LogError { text, .. } = event {
                    assert!(text.len() <= line.len(), "seed {seed}");
                }
            }
        }
    }
    assert!(events > 100, "only {events} lines meant anything");
}

#[test]
fn a_flood_keeps_only_its_end() {
    let long = format!("E0102 {}\n", "x".repeat(5000));
    for (line, count) in [("] Kernel panic - not syncing\n", 20_100), (&long, 2100)] {
        let log = read((line.repeat(count) + "E0102 the last").as_bytes());
        assert!(log.log_errors.len() < count);
        assert!(format!("{:?}", log.log_errors.back()).contains("the last"));
    }
}
