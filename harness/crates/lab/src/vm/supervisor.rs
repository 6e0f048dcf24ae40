//! Owns a QEMU process: reports its death or its silence, and kills it when dropped.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use tokio::process::Child;
use tokio_util::sync::CancellationToken;

use super::{Listener, qmp::Qmp};
use crate::host::{task::Tasks, usage};

pub struct Supervisor {
    pub pid: u32,
    stderr_file: PathBuf,
    kill: CancellationToken,
    gone: CancellationToken,
    may_end: Arc<AtomicBool>,
    listener: Arc<dyn Listener>,
}

impl Supervisor {
    pub fn watch(
        mut child: Child,
        stderr_file: PathBuf,
        listener: Arc<dyn Listener>,
        tasks: &Tasks,
    ) -> Result<Self> {
        let supervisor = Supervisor {
            pid: child.id().context("QEMU ended at once")?,
            stderr_file: stderr_file.clone(),
            kill: CancellationToken::new(),
            gone: CancellationToken::new(),
            may_end: Arc::default(),
            listener: listener.clone(),
        };
        let (kill, gone) = (
            supervisor.kill.clone(),
            supervisor.gone.clone().drop_guard(),
        );
        let may_end = supervisor.may_end.clone();
        tasks.spawn(async move {
            let _gone = gone;
            match kill.run_until_cancelled(child.wait()).await {
                None => drop(child.kill().await),
                Some(Ok(status)) if status.success() && may_end.load(Ordering::Relaxed) => {}
                Some(Ok(status)) => {
                    let event = if status.success() {
                        "QEMU ended, as the guest reset or powered off".to_owned()
                    } else {
                        format!("QEMU died ({status})")
                    };
                    listener.broke(anyhow!(explain(&event, &stderr_file)));
                }
                Some(Err(error)) => listener.broke(error.into()),
            }
        });
        Ok(supervisor)
    }

    /// Also reports what the monitor shows, for as long as QEMU lives.
    pub fn watch_monitor(&self, qmp: Qmp, tasks: &Tasks) {
        let (gone, listener) = (self.gone.clone(), self.listener.clone());
        tasks.spawn(async move {
            if let Some(trouble) = gone.run_until_cancelled(qmp.trouble()).await {
                listener.broke(trouble);
            }
        });
    }

    /// `event`, with QEMU's last words.
    pub fn explain(&self, event: &str) -> String {
        explain(event, &self.stderr_file)
    }

    pub fn cpu(&self) -> Duration {
        usage::cpu_of(self.pid).unwrap_or_default()
    }

    pub fn expect_end(&self) -> impl Future<Output = ()> {
        self.may_end.store(true, Ordering::Relaxed);
        self.gone.cancelled()
    }

    pub async fn kill(&self) {
        self.kill.cancel();
        self.gone.cancelled().await;
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.kill.cancel();
    }
}

fn explain(event: &str, stderr_file: &Path) -> String {
    let stderr = fs::read_to_string(stderr_file).unwrap_or_default();
    match stderr.lines().last() {
        Some(line) => format!("{event}: {line}"),
        None => event.to_owned(),
    }
}
