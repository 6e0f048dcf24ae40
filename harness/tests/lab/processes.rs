//! What a run has started and opened, as /proc shows it.

use std::{collections::BTreeSet, fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Child};

use anyhow::{Context, Result};
use rustix::process::Pid;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Process {
    id: u32,
    /// With it, a number that is used again is another process.
    started: u64,
    pub name: String,
}

impl Process {
    /// With its parent's id. A zombie counts as gone.
    fn read(id: u32) -> Option<(Process, u32)> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<_> = rest.split_whitespace().collect();
        let (parent, started) = (fields.get(1)?.parse().ok()?, fields.get(19)?.parse().ok()?);
        let name = name.to_owned();
        (fields[0] != "Z").then_some((Process { id, started, name }, parent))
    }

    pub fn own() -> Result<Process> {
        Ok(Process::read(std::process::id()).context("no /proc")?.0)
    }

    pub fn is_alive(&self) -> bool {
        Process::read(self.id).is_some_and(|(now, _)| now.started == self.started)
    }

    /// Its sockets and pipes, and the files that it may write.
    pub fn outputs(&self) -> BTreeSet<PathBuf> {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", self.id));
        let output = |it: fs::DirEntry| {
            let is_writable = it.metadata().ok()?.permissions().mode() & 0o200 != 0;
            fs::read_link(it.path()).ok().filter(|_| is_writable)
        };
        let all = descriptors.into_iter().flatten().flatten();
        all.filter_map(output).collect()
    }
}

/// The run's own process and all below it.
pub fn family(run: &Child) -> BTreeSet<Process> {
    let listing = fs::read_dir("/proc").into_iter().flatten().flatten();
    let all = listing.filter_map(|it| Process::read(it.file_name().to_str()?.parse().ok()?));
    let (all, mut family) = (all.collect::<Vec<_>>(), BTreeSet::<Process>::new());
    loop {
        let is_kin = |(it, parent): &&(Process, u32)| {
            it.id == run.id() || family.iter().any(|kin| kin.id == *parent)
        };
        let grown: BTreeSet<_> = all
            .iter()
            .filter(is_kin)
            .map(|(it, _)| it.clone())
            .collect();
        if grown == family {
            return family;
        }
        family = grown;
    }
}

/// The QEMU process of a node of this run, and its working directory.
pub fn vm_of(run: &Child, node: &str) -> Result<(Pid, PathBuf)> {
    let vm = |process: Process| {
        let dir = fs::read_link(format!("/proc/{}/cwd", process.id)).ok()?;
        let pid = Pid::from_raw(process.id.try_into().ok()?)?;
        dir.ends_with(node).then_some((pid, dir))
    };
    family(run).into_iter().find_map(vm).context("no such VM")
}

/// The TCP addresses that the run listens on, as /proc writes them.
pub fn listeners(run: &Child) -> Result<Vec<String>> {
    let sockets: BTreeSet<_> = family(run).iter().flat_map(Process::outputs).collect();
    let tables = fs::read_to_string("/proc/net/tcp")?
        + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    let own = tables.lines().filter_map(|line| {
        let fields: Vec<_> = line.split_whitespace().collect();
        let socket = PathBuf::from(format!("socket:[{}]", fields.get(9)?));
        (fields[3] == "0A" && sockets.contains(&socket)).then(|| fields[1].to_owned())
    });
    Ok(own.collect())
}
