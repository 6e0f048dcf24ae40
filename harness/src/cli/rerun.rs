//! The command that runs one scenario of a run again.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use muster_core::shell;
use muster_images::TalosFiles;
use muster_lab::evidence::SCENARIO;
use muster_report::Report;
use muster_scenario::Scenario;

use super::args::LabArgs;

/// xtask sets it, as its user may have no `muster` on `PATH`.
const VIA_XTASK: &str = "MUSTER_VIA_XTASK";

/// What to name on the command line, for a scenario that came from `file` or else is built in.
pub fn target(scenario: &Scenario, file: Option<&Path>, evidence: &Path) -> PathBuf {
    let Some(file) = file else {
        return scenario.name.clone().into();
    };
    // The copy is of this cell alone, and outlasts a pipe.
    if scenario.cell.is_some() || !file.is_file() {
        return evidence.join(SCENARIO);
    }
    // So that it is taken for neither a built-in name nor a flag.
    Path::new(".").join(file).components().collect()
}

/// It spells out what `auto` chose, which another host may choose otherwise.
pub fn command(target: &Path, arguments: &LabArgs, report: &Report) -> String {
    let binary = match env::var_os(VIA_XTASK) {
        Some(_) => "cargo xtask e2e",
        None => "muster run",
    };
    let target = shell::word(target);
    format!("{binary} {target} {}", flags(arguments, report).join(" "))
}

fn flags(arguments: &LabArgs, report: &Report) -> Vec<String> {
    // Every field is named, so that a new flag cannot be forgotten here.
    let LabArgs {
        guest: _,
        accel: _,
        pcap: _,
        clock_ahead: _,
        time_scale,
        cold,
        images,
        charts,
        release,
        source,
        talos_assets,
        registries,
        patches,
    } = arguments;
    let mut flags = vec![
        format!("--guest {}", report.guest),
        format!("--accel {}", report.accel),
    ];
    flags.extend(time_scale.map(|scale| format!("--time-scale {scale}")));
    flags.extend(cold.then(|| "--cold".into()));
    let paths = [
        ("images", images.as_slice()),
        ("allow-charts-from", &charts.allowed),
        ("talos-assets", talos_assets.as_slice()),
        ("talos-patch", &patches.talos_patch),
        (
            "talos-patch-control-plane",
            &patches.talos_patch_control_plane,
        ),
        ("talos-patch-worker", &patches.talos_patch_worker),
    ];
    for (name, paths) in paths {
        flags.extend(paths.iter().map(|path| flag(name, path)));
    }
    flags.extend(registries.iter().map(|it| flag("registry", &it.as_typed)));
    if report.talos_version.is_some() {
        flags.push(format!("--talos-version {}", release.talos_version));
        // Reports are shared, and such a URL may hold a password or a signature.
        let url = &source.talos_url;
        if url != TalosFiles::RELEASES && !url.contains(['@', '?']) {
            flags.push(flag("talos-url", url));
        }
    }
    flags
}

fn flag(name: &str, value: impl AsRef<OsStr>) -> String {
    let is_like_a_flag = value.as_ref().as_encoded_bytes().starts_with(b"-");
    let joint = if is_like_a_flag { '=' } else { ' ' };
    format!("--{name}{joint}{}", shell::word(value))
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use muster_core::{Accel, Guest};

    use super::*;
    use crate::cli::args::Command;

    fn flags_of(line: &str, guest: Guest) -> String {
        let Command::Run(arguments) = crate::cli::args::Cli::parse_from(line.split('|')).command
        else {
            panic!("not a run: {line}");
        };
        let mut report = Report::new(guest, Accel::Kvm, 1.0);
        report.talos_version = (guest == Guest::Talos).then(|| "v1.11.6".to_owned());
        flags(&arguments.lab, &report).join(" ")
    }

    #[test]
    fn what_shapes_a_run_is_kept_and_what_selects_or_holds_a_secret_is_not() {
        assert_eq!(
            flags_of("muster|run|--all|--repeat=3|--out=o|--cold", Guest::Debian),
            "--guest debian --accel kvm --cold"
        );
        let line = "muster|run|--talos-version=1.11|--talos-patch|it's $(a).yaml|--images=-i\
            |--registry=a.test=http://127.0.0.1:1|--talos-url=http://me:secret@127.0.0.1:1";
        assert_eq!(
            flags_of(line, Guest::Talos),
            "--guest talos --accel kvm --images=-i --talos-patch 'it'\\''s $(a).yaml' \
             --registry a.test=http://127.0.0.1:1 --talos-version v1.11.6"
        );
    }

    #[test]
    fn a_scenario_is_named_by_what_runs_it_alone() {
        let plain = Scenario::parse("name: a\nsteps: [start: workers]", "a").unwrap();
        let text = "name: a\nmatrix: {n: [1, 2]}\nworkers: {count: $n}\nsteps: [start: workers]";
        let cell = Scenario::parse(text, "a").unwrap();
        for (scenario, file, expected) in [
            (&cell, None, "a.1"),
            (&plain, Some("Cargo.toml"), "./Cargo.toml"),
            (&cell, Some("Cargo.toml"), "out/scenario.yaml"),
            (&plain, Some("/dev/null"), "out/scenario.yaml"),
        ] {
            let target = target(scenario, file.map(Path::new), Path::new("out"));
            assert_eq!(target.to_str(), Some(expected));
        }
    }
}
