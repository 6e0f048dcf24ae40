//! The commands that work on a held lab.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use muster_core::{Error, NodeId, printable, unknown_word};
use muster_images::Cache;
use serde_json::{Map, Value, json};
use tokio::io::AsyncWriteExt;
use tokio_util::task::AbortOnDropHandle;

use super::{
    Exit, Outcome,
    live_args::{LiveCommand, Which},
    print,
};
use crate::{
    runner::Interrupt,
    session::{HeldLab, NoSuchLab, Reply, Request, Status, logs, tty},
};

const LOG_POLL: Duration = Duration::from_millis(200);

pub async fn execute(command: LiveCommand) -> Outcome {
    match command {
        LiveCommand::Status(which) => status(&which).await,
        LiveCommand::Logs {
            node,
            logs,
            follow,
            which,
        } => show_logs(&which.find().await?, node, &logs, follow).await,
        LiveCommand::Shell {
            node,
            command,
            which,
        } => shell(&which.find().await?, node, &command).await,
        LiveCommand::Inject {
            fault,
            settings,
            which,
        } => {
            step(
                &which,
                injection(fault, settings)
                    .map_err(Error::bad_input)?
                    .to_string(),
            )
            .await
        }
        LiveCommand::Heal { fault, which } => {
            step(&which, json!({"heal": fault}).to_string()).await
        }
        LiveCommand::Step { step: text, which } => step(&which, text).await,
        LiveCommand::Down(which) => down(&which).await,
    }
}

impl Which {
    async fn look(&self) -> Result<Result<HeldLab, NoSuchLab>> {
        Ok(HeldLab::find(Cache::from_env()?.root(), self.lab.as_deref()).await)
    }

    async fn find(&self) -> Result<HeldLab, Error> {
        self.look().await?.map_err(NoSuchLab::into_error)
    }
}

async fn status(which: &Which) -> Outcome {
    let labs = match which.look().await? {
        Err(NoSuchLab::Several(_)) => HeldLab::all(Cache::from_env()?.root()).await,
        only => vec![only.map_err(NoSuchLab::into_error)?],
    };
    let mut blocks = Vec::new();
    for lab in labs {
        blocks.push(lab.status().await?.to_string());
    }
    print(blocks.join("\n"))?;
    Ok(Exit::Passed)
}

async fn down(which: &Which) -> Outcome {
    match which.look().await? {
        // So that a script's clean-up need not know.
        Err(NoSuchLab::None) => print("no lab is held\n")?,
        lab => {
            let lab = lab.map_err(NoSuchLab::into_error)?;
            lab.shut_down().await?;
            print(format!("lab {} is down\n", lab.id))?
        }
    }
    Ok(Exit::Passed)
}

async fn show_logs(lab: &HeldLab, node: NodeId, asked: &[String], follow: bool) -> Outcome {
    let status = status_with(lab, node).await?;
    let known = &status.logs;
    if let Some(name) = asked.iter().find(|it| !known.contains(it)) {
        return Err(Error::bad_input(anyhow!(unknown_word("log", name, known))));
    }
    let names = match asked {
        [] => known.iter().map(String::as_str).take(2).collect::<Vec<_>>(),
        _ => asked.iter().map(String::as_str).collect::<Vec<_>>(),
    };
    let dir = status.evidence.join(node.to_string());
    if !follow && !dir.exists() {
        return Err(Error::bad_input(anyhow!(
            "{node} has not started; -f waits for it"
        )));
    }
    let tail = |name| logs::Tail::of(dir.join(format!("{name}.log")));
    let mut tails: Vec<_> = names.iter().map(|name| (name, tail(name))).collect();
    loop {
        let goes_on = follow && lab.is_held().await;
        for (name, tail) in &mut tails {
            tail.catch_up(|line| match names.len() {
                1 => print(format_args!("{line}\n")),
                _ => print(format_args!("{name}: {line}\n")),
            })?;
        }
        if !goes_on {
            return Ok(Exit::Passed);
        }
        tokio::time::sleep(LOG_POLL).await;
    }
}

async fn status_with(lab: &HeldLab, node: NodeId) -> Result<Status, Error> {
    let status = lab.status().await?;
    let nodes: Vec<_> = status
        .nodes
        .iter()
        .map(|(node, _)| node.to_string())
        .collect();
    if nodes.contains(&node.to_string()) {
        Ok(status)
    } else {
        Err(Error::bad_input(anyhow!(unknown_word(
            "node",
            &node.to_string(),
            &nodes
        ))))
    }
}

async fn shell(lab: &HeldLab, node: NodeId, command: &[String]) -> Outcome {
    status_with(lab, node).await?;
    if !command.is_empty() {
        return relay(lab, Request::Script(node, command.join(" "))).await;
    }
    if !io::stdin().is_terminal() {
        let script =
            io::read_to_string(io::stdin()).context("cannot read the script from standard input");
        return relay(
            lab,
            Request::Script(node, script.map_err(Error::bad_input)?),
        )
        .await;
    }
    // So that SIGTERM, too, leaves the terminal as it was.
    let interrupt = Interrupt::listen(None)?;
    let _raw = tty::Raw::enter()?;
    interrupt
        .guard(relay(lab, Request::Shell(node, tty::window())))
        .await
}

async fn step(which: &Which, text: String) -> Outcome {
    let dir = std::env::current_dir().context("cannot find the current directory")?;
    relay(&which.find().await?, Request::Step(text, dir)).await
}

/// Passes on what the lab says, and ends as it does.
async fn relay(lab: &HeldLab, request: Request) -> Outcome {
    let takes_keys = matches!(request, Request::Shell(..));
    let (mut replies, mut line) = lab.call(request).await?;
    let mut keys = takes_keys.then(tty::keys);
    let _typing = AbortOnDropHandle::new(tokio::spawn(async move {
        let Some(keys) = &mut keys else {
            return std::future::pending().await;
        };
        while let Some(typed) = keys.recv().await
            && line.write_all(&typed).await.is_ok()
        {}
    }));
    let pass = |out: &mut dyn Write, bytes: &[u8]| {
        (out.write_all(bytes).and_then(|()| out.flush())).context("cannot write the lab's answer")
    };
    loop {
        match replies.next().await? {
            Reply::Output(bytes) => pass(&mut io::stdout(), &bytes)?,
            Reply::Stderr(bytes) => pass(&mut io::stderr(), &bytes)?,
            Reply::Status(_) => {}
            Reply::Exit(code) => return Ok(Exit::OfGuest(code)),
            Reply::Error(kind, why) => {
                return Err(Error {
                    kind,
                    source: anyhow!(printable(&why)),
                });
            }
        }
    }
}

/// As JSON, so that a value stays a value whatever is in it.
fn injection(fault: String, settings: Vec<(String, String)>) -> Result<Value> {
    let mut keys = Map::from_iter([("fault".to_owned(), fault.into())]);
    for (key, value) in settings {
        let value = match key.as_str() {
            "nodes" if value.contains(',') => value.split(',').collect(),
            _ => Value::from(value),
        };
        anyhow::ensure!(
            keys.insert(key.clone(), value).is_none(),
            "the key `{key}` is repeated"
        );
    }
    Ok(json!({"inject": keys}))
}
