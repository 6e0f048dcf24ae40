//! Starts a QEMU process, paused, with all its channels connected.

use std::{
    fs::{self, File},
    io,
    os::{fd::OwnedFd, unix::net::UnixStream as StdUnixStream},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result};
use command_fds::{CommandFdExt, FdMapping};
use muster_collect::{logs::Entries, process};
use muster_core::{Accel, CONSOLE, MachineSize, redact::Redactor};
use tokio::net::{UnixStream, unix::pipe};

use super::{
    Boot, Listener, Memory, Qemu, Vm,
    agent::Agent,
    capture, disk, link, log, memory,
    qemu::{self, fd},
    qmp::Qmp,
    supervisor::Supervisor,
    terminal::Terminal,
};
use crate::host::{priority::Niceness, task::Tasks, tsc};

pub struct Launch {
    pub accel: Accel,
    pub size: MachineSize,
    pub niceness: Niceness,
    /// Whether it runs more code than QEMU keeps translated by default.
    pub runs_operators: bool,
    pub boot: Boot,
    pub mac: String,
    pub nic: OwnedFd,
    pub memory: Memory,
    /// A directory written by [`Vm::save_snapshot`], to carry on from.
    pub snapshot_dir: Option<PathBuf>,
    /// Scratch files; they last across power cycles.
    pub dir: PathBuf,
    pub evidence: PathBuf,
    pub redactor: Redactor,
    /// Whether its packets are recorded.
    pub captures: bool,
    pub listener: Arc<dyn Listener>,
    pub tasks: Tasks,
}

impl Launch {
    pub async fn start(mut self) -> Result<Vm> {
        let ram = self.lay_out_files().await?;
        // Added this late because it differs a little from run to run, and must not key a snapshot.
        self.boot.kernel_args += &tsc::kernel_arg(self.accel).await;
        let mut arguments =
            qemu::arguments(self.accel, self.size, &self.mac, &self.boot, self.memory);
        if self.runs_operators {
            qemu::keep_more_code(&mut arguments);
        }
        if self.snapshot_dir.is_some() {
            arguments.extend(["-incoming", "defer"].map(str::to_owned));
        }
        let mut inherited = Vec::new();
        if self.captures {
            arguments.extend(capture::arguments(fd::CAPTURE));
            inherited.push(FdMapping {
                parent_fd: capture::start(&self.evidence, &self.tasks)
                    .context("cannot record packets")?,
                child_fd: fd::CAPTURE,
            });
        }
        fs::write(
            self.evidence.join("qemu-arguments.txt"),
            arguments.join("\n") + "\n",
        )?;

        let qmp = socket(fd::QMP, &mut inherited)?;
        let agent = if self.boot.has_agent {
            Some((
                socket(fd::AGENT, &mut inherited)?,
                socket(fd::TERMINAL, &mut inherited)?,
            ))
        } else {
            None
        };
        let ports = self
            .boot
            .log_ports
            .iter()
            .copied()
            .zip(fd::FIRST_LOG_PORT..);
        for (name, child_fd) in ports.chain([(CONSOLE, fd::CONSOLE)]) {
            inherited.push(FdMapping {
                parent_fd: self.start_log(name)?,
                child_fd,
            });
        }
        inherited.push(FdMapping {
            parent_fd: self.nic,
            child_fd: fd::NIC,
        });
        if let Some(ram) = &ram {
            inherited.push(FdMapping {
                parent_fd: ram.try_clone()?.into(),
                child_fd: fd::RAM,
            });
        }

        let stderr_file = self.evidence.join("qemu.log");
        let output = File::create(&stderr_file)?;
        let child = process::command(Qemu::BINARY)
            .args(arguments)
            .current_dir(&self.dir)
            .stdout(output.try_clone()?)
            .stderr(output)
            .fd_mappings(inherited)?
            .spawn()
            .context("cannot start QEMU")?;
        let process = Supervisor::watch(child, stderr_file, self.listener, &self.tasks)?;
        let connect = async {
            let qmp = Qmp::open(qmp).await?;
            if self.snapshot_dir.is_some() {
                qmp.load_devices().await?;
            }
            anyhow::Ok(qmp)
        };
        let qmp = connect
            .await
            .with_context(|| process.explain("QEMU did not start"))?;
        process.watch_monitor(qmp.clone(), &self.tasks);
        self.niceness.apply(process.pid)?;
        Ok(Vm {
            qmp,
            agent: agent.map(|(agent, port)| (Agent::open(agent), Terminal::new(port))),
            ram,
            dir: self.dir,
            process,
        })
    }

    /// Returns the guest's memory, if muster is to hold it too.
    async fn lay_out_files(&self) -> Result<Option<File>> {
        link(&self.boot.kernel, &self.dir.join("kernel"))?;
        link(&self.boot.initramfs, &self.dir.join("initramfs"))?;
        if let Some(iso) = &self.boot.iso {
            link(iso, &self.dir.join("iso"))?;
        }
        for (n, path) in self.boot.read_only_disks.iter().enumerate() {
            link(path, &self.dir.join(format!("ro{n}")))?;
        }
        let is_shared = self.memory == Memory::Shared;
        let ram = is_shared
            .then(|| memory::shared(self.size.memory))
            .transpose()?;
        let Some(snapshot_dir) = &self.snapshot_dir else {
            disk::provide(&self.dir, self.size.disk, self.boot.first_disk.as_deref()).await?;
            return Ok(ram);
        };
        disk::overlay(&self.dir, &snapshot_dir.join(disk::FILE)).await?;
        // A copy, because a snapshot of this VM writes to the same name.
        fs::copy(snapshot_dir.join("devices"), self.dir.join("devices"))?;
        match &ram {
            Some(ram) => {
                let (from, to) = (File::open(snapshot_dir.join("ram"))?, ram.try_clone()?);
                tokio::task::spawn_blocking(move || memory::copy_sparse(&from, &to)).await??;
            }
            None => link(&snapshot_dir.join("ram"), &self.dir.join("ram"))?,
        }
        Ok(ram)
    }

    /// Returns the end that QEMU writes to.
    fn start_log(&self, name: &'static str) -> io::Result<OwnedFd> {
        let (reader, writer) = io::pipe()?;
        let reader = pipe::Receiver::from_owned_fd(reader.into())?;
        let (path, listener) = (
            self.evidence.join(format!("{name}.log")),
            self.listener.clone(),
        );
        let redactor = self.redactor.clone();
        self.tasks.spawn(async move {
            let mut entries = Entries::default();
            let hear = |line: &str| entries.add(line, |entry| listener.line(name, entry));
            if let Err(error) = log::copy(reader, &path, &redactor, hear).await {
                listener.broke(error);
            }
        });
        Ok(writer.into())
    }
}

fn socket(child_fd: i32, inherited: &mut Vec<FdMapping>) -> io::Result<UnixStream> {
    let (ours, theirs) = StdUnixStream::pair()?;
    inherited.push(FdMapping {
        parent_fd: theirs.into(),
        child_fd,
    });
    ours.set_nonblocking(true)?;
    UnixStream::from_std(ours)
}
