//! Seeded random files.

use fastrand::Rng;

use super::{Scenario, documented_examples, meaning};

#[rustfmt::skip]
const PIECES: [&str; 36] = [
    "\n", " ", "- ", ": ", ",", "{", "}", "[", "]", "&a ", "*a", "<<", "#", "'", "\"", "\\", "|",
    "!!", "---", "~", "0", "1e3", ".", "null", "no", "é", "🦀", "\0", "\x1b[", "\u{85}", "\u{2028}",
    "\u{feff}", "\t", "\r", "workers", "##[",
];

fn noise(random: &mut Rng) -> String {
    (0..random.usize(..4))
        .map(|_| PIECES[random.usize(..PIECES.len())])
        .collect()
}

#[test]
fn a_damaged_file_round_trips_or_is_refused_in_one_clean_line() {
    let examples = documented_examples();
    let mut accepted = 0;
    for seed in 0..1500 {
        let mut random = Rng::with_seed(seed);
        let mut text: Vec<char> = examples[random.usize(..examples.len())].chars().collect();
        for _ in 0..random.usize(1..3) {
            let start = random.usize(..text.len());
            let end = text.len().min(start + random.usize(..6));
            text.splice(start..end, noise(&mut random).chars());
        }
        let text = String::from_iter(text);
        match Scenario::parse(&text, "f") {
            Ok(scenario) => {
                accepted += 1;
                assert_eq!(meaning(&scenario.to_yaml()), meaning(&text), "seed {seed}");
            }
            Err(error) => {
                let said = error.to_string();
                let mut numbers = said.split(':').skip(1).take(2);
                assert!(
                    numbers.all(|part| part.parse::<u64>().is_ok()),
                    "seed {seed}: {said}"
                );
                assert!(!said.contains(char::is_control), "seed {seed}: {said:?}");
            }
        }
    }
    assert!(
        accepted > 50,
        "only {accepted} files were valid, too few to show the round trip"
    );
}

#[test]
fn any_text_survives_printing() {
    let mut examples = documented_examples().into_iter();
    let with_manifest = meaning(examples.find(|it| it.contains("manifest:")).unwrap());
    for seed in 0..500 {
        let mut random = Rng::with_seed(seed);
        let mut scenario = with_manifest.clone();
        scenario.about = Some(noise(&mut random));
        let value = noise(&mut random).replace(char::is_control, "");
        scenario.workers.kubelet_args.insert("x".into(), value);
        for step in &mut scenario.steps {
            if let super::Action::Apply(apply) = &mut step.action {
                apply.manifests[0]["data"][noise(&mut random)] = noise(&mut random).into();
            }
        }
        let yaml = scenario.to_yaml();
        assert!(
            !yaml.contains(|c: char| c.is_control() && c != '\n'),
            "seed {seed}"
        );
        assert_eq!(meaning(&yaml), scenario, "seed {seed}");
    }
}
