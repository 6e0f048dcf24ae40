//! One QEMU virtual machine. It knows nothing of Kubernetes or of the system that it runs.

mod agent;
mod capture;
mod disk;
mod drive;
mod launch;
pub mod log;
mod memory;
mod messages;
pub mod qemu;
mod qmp;
mod supervisor;
mod terminal;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

pub use agent::Agent;
use anyhow::{Context, Result};
pub use drive::{DiskHealth, Writes};
pub use launch::Launch;
pub use qemu::{Boot, Memory, Qemu};
pub use terminal::Window;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::host::priority::Niceness;

const NO_AGENT: &str = "this guest has no agent";

/// Hears what a VM does of its own accord.
pub trait Listener: Send + Sync {
    /// A line of the console or of a log port.
    fn line(&self, log: &'static str, text: &str);
    /// The VM can no longer be run or observed.
    fn broke(&self, error: anyhow::Error);
}

/// Dropping it kills QEMU.
pub struct Vm {
    qmp: qmp::Qmp,
    agent: Option<(Agent, terminal::Terminal)>,
    ram: Option<File>,
    dir: PathBuf,
    process: supervisor::Supervisor,
}

impl Vm {
    pub async fn pause(&self) -> Result<()> {
        self.qmp.pause().await
    }

    pub async fn resume(&self) -> Result<()> {
        self.qmp.resume().await
    }

    pub async fn is_running(&self) -> Result<bool> {
        self.qmp.is_running().await
    }

    /// Fails if QEMU hangs, or has halted the guest of its own accord.
    pub async fn check(&self) -> Result<()> {
        self.qmp.check().await
    }

    /// Presses the reset button.
    pub async fn reset(&self) -> Result<()> {
        self.qmp.reset().await
    }

    pub async fn impair_disk(&self, health: DiskHealth) -> Result<()> {
        drive::impair(&self.qmp, health).await
    }

    pub async fn disk_writes(&self) -> Result<Writes> {
        drive::writes(&self.qmp).await
    }

    /// Writes a paused VM's devices, memory and disk into the new directory `into`.
    pub async fn save_snapshot(&self, into: &Path) -> Result<()> {
        let ram = self
            .ram
            .as_ref()
            .context("this VM was not started for a snapshot")?
            .try_clone()?;
        fs::create_dir(into)?;
        self.qmp.save_devices().await?;
        let copy = File::create(into.join("ram"))?;
        let copy_ram = tokio::task::spawn_blocking(move || memory::copy_sparse(&ram, &copy));
        disk::flatten(&self.dir, &into.join(disk::FILE)).await?;
        copy_ram.await??;
        fs::copy(self.dir.join("devices"), into.join("devices"))?;
        Ok(())
    }

    /// Runs a shell script in a guest that has an agent, and returns what it printed.
    pub async fn run(&self, script: &'static str) -> Result<Vec<u8>> {
        self.agent()?.run(script).await
    }

    pub fn agent(&self) -> Result<&Agent> {
        Ok(&self.agent.as_ref().context(NO_AGENT)?.0)
    }

    /// Gives `user` a shell in a guest that has an agent, and returns its exit code.
    pub async fn shell(
        &self,
        window: Window,
        user: &mut (impl AsyncRead + AsyncWrite + Unpin),
    ) -> Result<u8> {
        let (agent, terminal) = self.agent.as_ref().context(NO_AGENT)?;
        terminal.attach(agent, window, user).await
    }

    pub fn lower_priority(&self, niceness: Niceness) {
        // It fails only if QEMU has ended, which its supervisor reports.
        drop(niceness.apply(self.process.pid));
    }

    /// The host's CPU time that this VM has used.
    pub fn cpu(&self) -> Duration {
        self.process.cpu()
    }

    /// From now on, it is no breakdown if the guest powers itself off. The future waits for that.
    pub fn expect_end(&self) -> impl Future<Output = ()> {
        self.process.expect_end()
    }

    /// Cuts the power, and waits until QEMU has let go of its files.
    pub async fn power_off(&self) {
        self.process.kill().await;
    }
}

fn link(target: &Path, name: &Path) -> Result<()> {
    // It is there already after a power cycle.
    drop(fs::remove_file(name));
    std::os::unix::fs::symlink(target, name)
        .with_context(|| format!("cannot create {}", name.display()))
}
