//! Each property, on its seeds and on seeded damage to them.

use std::panic;

use fastrand::Rng;
use muster_lab::fuzz::Property;

use crate::TARGETS;

const ROUNDS: u64 = 300;

fn damaged(random: &mut Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = random.choice(seeds).unwrap().clone();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let other = random.choice(seeds).unwrap();
        let (length, new) = match random.u8(..8) {
            0 => (bytes.len(), vec![]),
            1 => (random.usize(..9), vec![]),
            2 => (0, other[random.usize(..=other.len())..].to_vec()),
            3 => (1, vec![random.choice([0, 255]).unwrap()]),
            4 => (1, vec![random.u8(..)]),
            5 => (1, vec![random.u8(b'0'..=b'9')]),
            _ => (1, vec![random.u8(..128)]),
        };
        bytes.splice(start..bytes.len().min(start + length), new);
    }
    bytes
}

fn holds(property: &Property) {
    let (name, seeds) = (property.name, (property.seeds)());
    let understood = seeds
        .iter()
        .filter(|seed| super::run(property, seed))
        .count();
    assert!(
        understood * 3 > seeds.len(),
        "{name}: only {understood} of {} seeds are sound",
        seeds.len()
    );
    let run = |seed: &u64| {
        let input = damaged(&mut Rng::with_seed(*seed), &seeds);
        panic::catch_unwind(|| super::run(property, &input))
            .unwrap_or_else(|_| panic!("{name}, seed {seed}: {}", input.escape_ascii()))
    };
    let understood = (0..ROUNDS).filter(run).count();
    assert!(understood > 3, "{name}: damage spared only {understood}");
}

macro_rules! test_targets {
    ($($name:ident),+) => {
        $(#[test]
        fn $name() {
            let target = TARGETS.iter().find(|it| it.name == stringify!($name)).unwrap();
            let fails = |it: &&Property| panic::catch_unwind(|| holds(it)).is_err();
            let failed = Vec::from_iter(target.properties.iter().filter(fails).map(|it| it.name));
            assert!(failed.is_empty(), "these do not hold: {failed:?}");
        })+

        #[test]
        fn each_target_has_its_test_and_takes_its_own_seeds() {
            assert!(TARGETS.iter().map(|it| it.name).eq([$(stringify!($name)),+]));
            for target in TARGETS {
                target.run(&target.seeds().last().unwrap());
            }
        }
    };
}

test_targets!(files, logs, secrets, network, records, images);
