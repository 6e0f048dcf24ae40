//! Holds a lab, and answers the commands that are aimed at it.

use std::{cell::RefCell, future::pending, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow};
use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use muster_core::{Error, NodeId};
use muster_lab::{
    context::LabContext,
    nodes::Nodes,
    vm::{Vm, Window},
};
use muster_report::{Verdict, render_findings};
use muster_scenario::{Action, Scenario};
use tokio::{
    io::{AsyncReadExt, BufReader},
    net::{
        UnixListener, UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::Mutex,
};
use tokio_util::sync::CancellationToken;

use super::{
    Access, Reply, Request, Status,
    client::id_of,
    socket,
    status::{self, NodeState},
    wire,
};
use crate::runner::Held;

pub struct Server<'a> {
    listener: UnixListener,
    /// Locked for as long as a step takes.
    held: Mutex<&'a mut Held>,
    context: Arc<LabContext>,
    nodes: Arc<Nodes>,
    /// As of the latest step, so that it can be told during the next.
    status: RefCell<Status>,
    change: std::cell::Cell<Duration>,
    down: CancellationToken,
}

struct Caller {
    from: BufReader<OwnedReadHalf>,
    to: OwnedWriteHalf,
}

impl<'a> Server<'a> {
    pub fn listen(held: &'a mut Held, scenario: &Scenario, verdict: Verdict) -> Result<Server<'a>> {
        let (context, nodes) = (held.lab.context.clone(), held.lab.nodes.clone());
        let status = Status {
            id: id_of(&context.scratch).unwrap_or_default(),
            scenario: scenario.name.clone(),
            verdict,
            guest: context.setup.guest.kind(),
            logs: context
                .setup
                .guest
                .log_names()
                .iter()
                .map(ToString::to_string)
                .collect(),
            evidence: context.evidence.dir.clone(),
            access: Access::to(&held.lab),
            faults: faults_of(held),
            step: None,
            breakdown: None,
            nodes: scenario
                .machines()
                .map(|(node, _)| (node, NodeState::Off))
                .collect::<Vec<_>>(),
            findings: Vec::new(),
        };
        Ok(Server {
            listener: socket::listen(&context.scratch)
                .context("cannot open the lab's control socket")?,
            change: held.change.began.into(),
            held: Mutex::new(held),
            context,
            nodes,
            status: RefCell::new(status),
            down: CancellationToken::new(),
        })
    }

    /// Until a caller asks for the lab's end.
    pub async fn serve(&self) -> Result<()> {
        let mut calls = FuturesUnordered::new();
        loop {
            tokio::select! {
                () = self.down.cancelled() => return Ok(()),
                call = self.listener.accept() => calls.push(self.attend(call?.0)),
                Some(()) = calls.next() => {}
            }
        }
    }

    pub fn status(&self) -> Status {
        let (journal, mut status) = (&self.context.journal, self.status.borrow().clone());
        let running: Vec<_> = self.nodes.running().iter().map(|it| it.node).collect();
        journal.read(|seen| {
            for (node, state) in status
                .nodes
                .iter_mut()
                .filter(|(it, _)| running.contains(it))
            {
                *state = NodeState::of(seen, *node, journal.now());
            }
            status.findings = status::findings(
                seen,
                journal.now(),
                self.change.get(),
                self.context.time_scale,
            );
        });
        status.breakdown = journal.breakdown().now_or_never().map(|it| it.to_string());
        status
    }

    async fn attend(&self, stream: UnixStream) {
        let (from, to) = stream.into_split();
        let mut caller = Caller {
            from: BufReader::new(from),
            to,
        };
        let last = (self.answer(&mut caller).await)
            .unwrap_or_else(|error| Reply::Error(error.kind, error.to_string()));
        // A caller that has gone is no trouble of the lab's.
        drop(caller.tell(last).await);
    }

    async fn answer(&self, caller: &mut Caller) -> Result<Reply, Error> {
        Ok(match wire::receive(&mut caller.from).await? {
            Request::Status => Reply::Status(self.status().into()),
            Request::Step(text, dir) => {
                Reply::Exit(self.step(&text, &dir, caller).await.map(|()| 0)?)
            }
            Request::Script(node, script) => {
                Reply::Exit(caller.script(&*self.vm_of(node)?, &script).await?)
            }
            Request::Shell(node, window) => {
                Reply::Exit(caller.shell(&*self.vm_of(node)?, window).await?)
            }
            Request::Down => {
                self.down.cancel();
                Reply::Exit(0)
            }
        })
    }

    async fn step(&self, text: &str, dir: &Path, caller: &mut Caller) -> Result<(), Error> {
        let mut held = self.held.try_lock().map_err(|_| {
            let step = self.status.borrow().step.clone().unwrap_or_default();
            anyhow!("the lab is busy with another step: {step}")
        })?;
        let action = (held.steps.take(text, dir)).map_err(|why| Error::bad_input(anyhow!(why)))?;
        self.status.borrow_mut().step = Some(action.to_string());
        self.context.setup.progress.doing(action.to_string());
        let began = self.context.journal.now();
        // A change that is given up halfway could not be undone.
        let given_up = async {
            match &action {
                Action::Expect(_)
                | Action::Exec(_)
                | Action::Wait(_)
                | Action::Drain(_)
                | Action::Reset(_)
                | Action::Upgrade(_) => caller.gone().await,
                Action::Inject(injection) if injection.at.is_some() => caller.gone().await,
                _ => pending().await,
            }
        };
        let outcome = tokio::select! {
            outcome = held.take(&action) => outcome,
            () = given_up => Err(Error::inconclusive(anyhow!("given up"))),
        };
        self.change.set(held.change.began);
        self.status.replace_with(|before| Status {
            access: Access::to(&held.lab),
            faults: faults_of(&held),
            step: None,
            ..before.clone()
        });
        let findings = self.status().findings;
        if !findings.is_empty() && (matches!(action, Action::Expect(_)) || outcome.is_err()) {
            caller
                .tell(Reply::Output(render_findings(&findings).into()))
                .await?;
        }
        outcome?;
        let took = self
            .context
            .journal
            .now()
            .saturating_sub(began)
            .as_secs_f64();
        let done = format!("done in {took:.1} s: {action}\n");
        Ok(caller.tell(Reply::Output(done.into())).await?)
    }

    fn vm_of(&self, node: NodeId) -> Result<Arc<Vm>, Error> {
        self.context
            .setup
            .guest
            .check_shell()
            .map_err(Error::bad_input)?;
        let handle = self.nodes.handle(node);
        Ok(handle
            .ok_or_else(|| Error::bad_input(anyhow!("{node} is off")))?
            .vm)
    }
}

fn faults_of(held: &Held) -> Vec<String> {
    held.faults
        .in_force()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
}

impl Caller {
    async fn tell(&mut self, reply: Reply) -> Result<()> {
        wire::send(&mut self.to, &reply).await
    }

    async fn gone(&mut self) {
        drop(tokio::io::copy(&mut self.from, &mut tokio::io::sink()).await);
    }

    async fn script(&mut self, vm: &Vm, script: &str) -> Result<u8> {
        let agent = vm.agent()?;
        let process = agent.start(script).await?;
        let ran = tokio::select! {
            ran = agent.wait(process) => ran?,
            () = self.gone() => agent.hang_up(process).await?,
        };
        self.tell(Reply::Output(ran.output)).await?;
        self.tell(Reply::Stderr(ran.stderr)).await?;
        Ok(ran.code)
    }

    async fn shell(&mut self, vm: &Vm, window: Window) -> Result<u8> {
        let Caller { from, to } = self;
        let (screen, mut shown) = tokio::io::duplex(4096);
        let shell = async move { vm.shell(window, &mut tokio::io::join(from, screen)).await };
        let show = async move {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = shown.read(&mut bytes).await
                && wire::send(to, &Reply::Output(bytes[..count].to_vec()))
                    .await
                    .is_ok()
            {}
        };
        tokio::join!(shell, show).0
    }
}
