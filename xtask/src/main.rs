//! Sets up what muster needs, then runs it.

mod kvm_check;
mod night;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use muster_images::{Cache, ContainerImages, DebianGuest, Tool, system};
use night::NightlyJob;

const USAGE: &str = "\
usage: cargo xtask e2e [ARGS]     set up what is missing, then `muster run ARGS`
       cargo xtask test [ARGS]    set up what is missing, then `nextest run ARGS`
       cargo xtask setup          only set up: QEMU, a browser, the tools, the guest and the images
       cargo xtask codegen        write the JSON Schema, and the tables of faults and causes
       cargo xtask actionlint     check the GitHub workflows
       cargo xtask kvm-check [ARGS]
                                  run a lab under KVM, inside an emulated machine that has it
       cargo xtask nightly TALOS-VERSION M/N DIR [ARGS]
                                  run shard M of N of the catalogue on Talos under KVM";

/// Has muster word the command that reruns a failure as `cargo xtask e2e`.
const VIA_XTASK: &str = "MUSTER_VIA_XTASK";

const BAD_INPUT: u8 = 2;
const HOST_CANNOT_DECIDE: u8 = 3;

fn main() -> ExitCode {
    let mut words = env::args_os().skip(1);
    let task = words.next().unwrap_or_default();
    let arguments: Vec<_> = words.collect();
    let outcome = match task.to_str() {
        Some("e2e") => e2e(&arguments),
        Some("test") => test(&arguments),
        Some("nightly") => match NightlyJob::parse(&arguments) {
            Ok(night) => nightly(&night),
            Err(error) => {
                eprintln!("error: {error:#}");
                Ok(ExitCode::from(BAD_INPUT))
            }
        },
        Some("kvm-check") => prepare_host().and_then(|()| kvm_check::run(&arguments)),
        Some("codegen") if arguments.is_empty() => codegen(),
        Some("actionlint") if arguments.is_empty() => actionlint(),
        Some("setup") if arguments.is_empty() => set_up().map(|_| ExitCode::SUCCESS),
        Some("help" | "-h" | "--help") => {
            println!("{USAGE}");
            Ok(ExitCode::SUCCESS)
        }
        _ => {
            eprintln!("{USAGE}");
            Ok(ExitCode::from(BAD_INPUT))
        }
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(HOST_CANNOT_DECIDE)
    })
}

/// muster fetches the rest itself, once it knows what the scenarios need.
fn e2e(arguments: &[OsString]) -> Result<ExitCode> {
    prepare_host()?;
    let mut muster = cargo();
    // Not quiet, as the first build takes minutes.
    muster.args(["run", "--package", "muster", "--", "run"]);
    become_process(muster.args(arguments).env(VIA_XTASK, "1"))
}

fn test(arguments: &[OsString]) -> Result<ExitCode> {
    let cache = set_up()?;
    // nextest cannot run doc tests. Arguments are filters for nextest, so they leave these out.
    if arguments.is_empty() {
        let mut doc_tests = cargo();
        doc_tests.args(["test", "--quiet", "--workspace", "--doc"]);
        if !doc_tests.status().context("cannot run cargo")?.success() {
            return Ok(ExitCode::FAILURE);
        }
    }
    become_process(nextest(&cache)?.args(arguments))
}

fn nightly(night: &NightlyJob) -> Result<ExitCode> {
    prepare_host()?;
    let mut nextest = nextest(&Cache::from_env()?)?;
    night.select(&mut nextest);
    become_process(&mut nextest)
}

fn nextest(cache: &Cache) -> Result<Command> {
    let mut nextest = Command::new(Tool::Nextest.ensure(cache, &report)?);
    nextest
        .args(["nextest", "run", "--workspace", "--config-file"])
        .arg(root().join("ci/nextest.toml"))
        // Each test starts in its own package's directory, where a relative path means another.
        .env("MUSTER_CACHE", cache.root())
        .env(VIA_XTASK, "1")
        // Some tests fail a run on purpose, and a night gets one summary for all its runs.
        .env_remove("GITHUB_ACTIONS");
    Ok(nextest)
}

/// The generator is a test, so that CI checks its output and needs no other build for that.
fn codegen() -> Result<ExitCode> {
    let mut generator = cargo();
    generator.args(["test", "--quiet", "--workspace", "--test", "codegen"]);
    become_process(generator.env("MUSTER_CODEGEN", "1"))
}

fn actionlint() -> Result<ExitCode> {
    let binary = Tool::Actionlint.ensure(&Cache::from_env()?, &report)?;
    // Named one by one, as actionlint finds them itself only in a git checkout.
    let mut workflows = vec![root().join("docs/examples/workflow.yml")];
    for entry in fs::read_dir(root().join(".github/workflows"))? {
        workflows.push(entry?.path());
    }
    become_process(Command::new(binary).args(workflows))
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn prepare_host() -> Result<()> {
    system::check_host()?;
    system::install_missing()
}

fn set_up() -> Result<Cache> {
    prepare_host()?;
    system::install_browser()?;
    let cache = Cache::from_env()?;
    DebianGuest::ensure(&cache, &report)?;
    ContainerImages::ensure(&cache, &report)?;
    for tool in Tool::ALL {
        tool.ensure(&cache, &report)?;
    }
    Ok(cache)
}

fn report(step: &str) {
    eprintln!("{step}");
}

fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    forget_own_package(&mut cargo);
    cargo
}

/// `cargo run` describes xtask's package in the environment. Some build scripts watch those
/// variables, so passing them on would rebuild them and all that depends on them.
fn forget_own_package(command: &mut Command) {
    let describes_package = |name: &OsStr| {
        let name = name.to_string_lossy();
        name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
    };
    for (name, _) in env::vars_os().filter(|(name, _)| describes_package(name)) {
        command.env_remove(name);
    }
}

/// Replaces this process, so that signals and the exit code need no passing on.
fn become_process(command: &mut Command) -> Result<ExitCode> {
    forget_own_package(command);
    Err(command.exec()).with_context(|| format!("cannot run {}", command.get_program().display()))
}
