//! Runs programs in a guest through qemu-guest-agent.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use qapi::{
    futures::{QapiService, QgaStreamTokio},
    qga,
};
use tokio::{io::WriteHalf, net::UnixStream};

type Service = QapiService<QgaStreamTokio<WriteHalf<UnixStream>>>;

const RUN_LIMIT: Duration = Duration::from_secs(60);

pub struct Agent {
    service: Arc<Service>,
}

impl Agent {
    pub fn open(socket: UnixStream) -> Agent {
        let (service, _reader) = QgaStreamTokio::open(socket).spawn_tokio();
        Agent {
            service: Arc::new(service),
        }
    }

    /// Returns what the script printed.
    pub async fn run(&self, script: &'static str) -> Result<Vec<u8>> {
        // Its own task, since dropping a pending call would break the connection.
        let service = self.service.clone();
        let call = tokio::spawn(async move { run(&service, script).await });
        tokio::time::timeout(RUN_LIMIT, call)
            .await
            .context("the guest agent is silent")??
    }
}

async fn run(service: &Service, script: &str) -> Result<Vec<u8>> {
    let exec = qga::guest_exec {
        path: "/bin/sh".to_owned(),
        arg: Some(vec!["-c".to_owned(), script.to_owned()]),
        env: None,
        input_data: None,
        capture_output: Some(qga::GuestExecCaptureOutput::flag(true)),
    };
    let pid = service.execute(exec).await?.pid;
    loop {
        tokio::time::sleep(Duration::from_millis(25)).await;
        let status = service.execute(qga::guest_exec_status { pid }).await?;
        if status.exited {
            let complaint = status.err_data.unwrap_or_default();
            let complaint = String::from_utf8_lossy(&complaint);
            ensure!(
                status.exitcode == Some(0),
                "`{script}` failed in the guest: {complaint}"
            );
            return Ok(status.out_data.unwrap_or_default());
        }
    }
}
