//! The system calls that only Linux has. Labs need Linux, but `muster diagnose` builds elsewhere too.

#[cfg(not(target_os = "linux"))]
pub use elsewhere::*;
#[cfg(target_os = "linux")]
pub use real::*;

#[cfg(target_os = "linux")]
mod real {
    use std::{fs::File, io};

    use rustix::{
        fs::{MemfdFlags, memfd_create},
        thread::{CpuSet, sched_getaffinity},
        time::ClockId,
    };

    /// Unlike the clock of `Instant`, this one runs on while the host sleeps.
    pub const BOOT_CLOCK: ClockId = ClockId::Boottime;

    /// The numbers of the CPUs that muster may run on.
    pub fn allowed_cpus() -> io::Result<Vec<usize>> {
        let allowed = sched_getaffinity(None)?;
        Ok((0..CpuSet::MAX_CPU)
            .filter(|cpu| allowed.is_set(*cpu))
            .collect())
    }

    /// An empty file that is never written to a disk.
    pub fn memory_file() -> io::Result<File> {
        Ok(memfd_create("guest", MemfdFlags::CLOEXEC)?.into())
    }
}

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use std::{fs::File, io};

    use rustix::time::ClockId;

    pub const BOOT_CLOCK: ClockId = ClockId::Monotonic;

    pub fn allowed_cpus() -> io::Result<Vec<usize>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn memory_file() -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
