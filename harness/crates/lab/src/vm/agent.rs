//! Runs programs in a guest through qemu-guest-agent.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use qapi::{
    futures::{QapiService, QgaStreamTokio},
    qga::{self, QgaCommand},
};
use tokio::{
    net::{UnixStream, unix::OwnedWriteHalf},
    time::{sleep, timeout},
};

use super::messages;

type Service = QapiService<QgaStreamTokio<OwnedWriteHalf>>;

const ANSWER_LIMIT: Duration = Duration::from_secs(60);
const SILENT: &str = "the guest agent is silent";
const FIRST_POLL: Duration = Duration::from_millis(25);
const LAST_POLL: Duration = Duration::from_millis(400);

pub struct Agent {
    service: Arc<Service>,
}

#[derive(Clone, Copy)]
pub struct Process(i64);

/// How a script ended. The agent keeps the first 16MiB of each output.
pub struct Ran {
    /// As a shell gives it: above 128 for a signal.
    pub code: u8,
    pub output: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Agent {
    pub fn open(socket: UnixStream) -> Agent {
        let (from, to) = socket.into_split();
        let stream = QgaStreamTokio::open_split(messages::filter_lines(from, |_| true), to);
        let (service, _reader) = stream.spawn_tokio();
        Agent {
            service: Arc::new(service),
        }
    }

    /// For a script that is brief and must succeed. Returns what it printed.
    pub async fn run(&self, script: &str) -> Result<Vec<u8>> {
        let whole = async { self.wait(self.start(script).await?).await };
        let ran = timeout(ANSWER_LIMIT, whole).await.context(SILENT)??;
        let stderr = String::from_utf8_lossy(&ran.stderr);
        ensure!(ran.code == 0, "`{script}` failed in the guest: {stderr}");
        Ok(ran.output)
    }

    pub async fn start(&self, script: &str) -> Result<Process> {
        tracing::debug!(script, "running in the guest");
        let exec = qga::guest_exec {
            path: "/bin/sh".to_owned(),
            arg: Some(vec!["-c".to_owned(), script.to_owned()]),
            env: None,
            input_data: None,
            capture_output: Some(qga::GuestExecCaptureOutput::flag(true)),
        };
        Ok(Process(self.ask(exec).await?.pid))
    }

    pub async fn wait(&self, Process(pid): Process) -> Result<Ran> {
        let mut rest = FIRST_POLL;
        loop {
            sleep(rest).await;
            rest = LAST_POLL.min(rest + rest / 8);
            let status = self.ask(qga::guest_exec_status { pid }).await?;
            if status.exited {
                let code = status
                    .exitcode
                    .or(status.signal.map(|it| it.saturating_add(128)));
                return Ok(Ran {
                    code: code.and_then(|it| it.try_into().ok()).unwrap_or(u8::MAX),
                    output: status.out_data.unwrap_or_default(),
                    stderr: status.err_data.unwrap_or_default(),
                });
            }
        }
    }

    /// Ends a script whose user has gone.
    pub async fn hang_up(&self, process: Process) -> Result<Ran> {
        self.run(&format!("kill -HUP {}; true", process.0)).await?;
        (timeout(ANSWER_LIMIT, self.wait(process)).await).context(SILENT)?
    }

    async fn ask<C>(&self, command: C) -> Result<C::Ok>
    where
        C: QgaCommand<Ok: Send> + Send + 'static,
    {
        // Its own task, since dropping a pending call would break the connection.
        let service = self.service.clone();
        let call = tokio::spawn(async move { service.execute(command).await });
        Ok(timeout(ANSWER_LIMIT, call).await.context(SILENT)???)
    }
}
