//! Seeded random logs, made from real lines.

use fastrand::Rng;
use muster_collect::logs;
use muster_core::{CONSOLE, Event, NodeId};

use super::{diagnosed, forms};

const REAL: [&str; 2] = [
    include_str!("../../../tests/data/talos-v1.11.6/small-disk/console.log"),
    include_str!("../../../tests/data/talos-v1.11.6/token-missing/services.log"),
];
const NODE: NodeId = NodeId::worker(1);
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

#[tokio::test]
async fn a_log_reads_the_same_however_it_was_saved() {
    let summary = async |bytes: &[u8]| {
        let found = diagnosed(bytes).await;
        format!("{:?} {:?}", found.findings, found.undecided).replace(&found.inputs[0].path, "")
    };
    let mut placed = 0;
    for seed in 0..100 {
        let text = damaged_log(&mut Rng::with_seed(seed));
        let clean = summary(text.as_bytes()).await;
        placed += usize::from(!clean.contains("needs: Booted"));
        for (number, form) in forms(&text).iter().enumerate() {
            assert_eq!(summary(form).await, clean, "seed {seed}, form {number}");
        }
    }
    assert!(placed > 10, "only {placed} logs showed a stage");
}

#[tokio::test]
async fn no_finding_quotes_a_token() {
    let mut found = 0;
    for seed in 0..200 {
        let text = damaged_log(&mut Rng::with_seed(seed)) + "\nfailed to run Kubelet";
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
