//! Holding a lab: in the foreground for `--keep`, and in a process of its own for `muster up`.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{self, BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
use muster_images::Cache;
use muster_lab::progress::Progress;
use muster_report::Verdict;
use muster_scenario::Scenario;
use rustix::process::{Pid, Signal, kill_process};

use super::{Exit, Outcome, args::RunArgs, print};
use crate::{
    runner::{Held, Interrupt},
    session::{HeldLab, NoSuchLab, Server},
};

const DEFAULT_SCENARIO: &str = "healthy-join";
/// With the lab's id, the last line that its process sends to `muster up`.
const HELD_AS: &str = "held as ";

/// Until `muster down`, or the interrupt.
pub async fn hold(
    held: &mut Held,
    scenario: &Scenario,
    verdict: Verdict,
    arguments: &RunArgs,
    interrupt: &Interrupt,
) -> Result<()> {
    let progress = held.lab.context.setup.progress.clone();
    let server = Server::listen(held, scenario, verdict)?;
    let status = server.status();
    if arguments.detached {
        print(format!("{HELD_AS}{}\n", status.id))?;
        let_go_of_output()?;
    } else {
        progress.pause(|| print(&status.access))?;
        progress.doing(format!(
            "holding the lab until Ctrl-C or `muster down`; its id is {}",
            status.id
        ));
    }
    tokio::select! {
        _ = interrupt.wait() => Ok(()),
        served = server.serve() => served,
    }
}

/// `muster up` is about to end, and nobody will read it.
fn let_go_of_output() -> Result<()> {
    let nowhere = File::options().write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdout(&nowhere)?;
    Ok(rustix::stdio::dup2_stderr(&nowhere)?)
}

/// `words` are the whole command line, which `arguments` were read from.
pub async fn up(arguments: &RunArgs, words: &[OsString]) -> Outcome {
    let interrupt = Interrupt::listen(None)?;
    // Only `-v` can come before the name of the command.
    let mut words = words.get(1..).unwrap_or_default().to_vec();
    if let Some(name) = words.iter().position(|word| word == "up") {
        words.remove(name);
    }
    let (said, output) = io::pipe().context("cannot make a pipe")?;
    let mut holder = Command::new(env::current_exe().context("cannot find muster itself")?)
        .args(["run", "--detached"])
        .args(arguments.scenarios.is_empty().then_some(DEFAULT_SCENARIO))
        .args(words)
        .process_group(0)
        .stdin(Stdio::null())
        .stderr(output.try_clone().context("cannot make a pipe")?)
        .stdout(output)
        .spawn()
        .context("cannot start the process that holds the lab")?;
    let mut relay = tokio::task::spawn_blocking(move || {
        let mut lines = BufReader::new(said).lines().map_while(Result::ok);
        lines.find_map(|line| {
            let id = line.strip_prefix(HELD_AS).map(str::to_owned);
            if id.is_none() {
                Progress::default().say(line);
            }
            id
        })
    });
    let id = tokio::select! {
        id = &mut relay => id.ok().flatten(),
        _ = interrupt.wait() => {
            // It has a process group of its own, which Ctrl-C does not reach.
            kill_process(Pid::from_child(&holder), Signal::TERM).context("cannot stop the lab")?;
            drop(relay.await);
            None
        }
    };
    if let Some(id) = id {
        let lab = HeldLab::find(Cache::from_env()?.root(), Some(&id))
            .await
            .map_err(NoSuchLab::into_error)?;
        let status = lab.status().await?;
        print(&status.access)?;
        Progress::default().say(format!("lab {id} is up until `muster down`"));
        return Ok(match status.verdict {
            Verdict::Passed | Verdict::Skipped => Exit::Passed,
            Verdict::Failed => Exit::Failed,
            Verdict::Inconclusive => Exit::Inconclusive,
        });
    }
    let ended = holder.wait().context("cannot wait for the lab")?;
    Ok(match ended.code() {
        Some(2) => Exit::BadInput,
        _ => Exit::Inconclusive,
    })
}
