//! Hands libFuzzer's inputs to the target that `fuzz/run` names.

#![no_main]

use std::{env, fs, path::Path, process, sync::LazyLock};

use muster_properties::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("MUSTER_FUZZ_TARGET").unwrap_or_default();
    TARGETS
        .iter()
        .find(|it| it.name == name)
        .unwrap_or_else(|| {
            let names = Vec::from_iter(TARGETS.iter().map(|it| it.name));
            eprintln!("the targets are {}", names.join(", "));
            process::exit(2)
        })
});

fn write_seeds() {
    if let Some(corpus) = env::var_os("MUSTER_FUZZ_CORPUS") {
        for (number, seed) in TARGET.seeds().enumerate() {
            let file = Path::new(&corpus).join(format!("seed-{number}"));
            fs::write(file, seed).expect("cannot write a seed");
        }
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| TARGET.run(input));
