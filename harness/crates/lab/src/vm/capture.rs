//! Has QEMU record the frames that a VM's NIC sends and receives.

use std::{
    fs::File,
    io,
    os::{fd::OwnedFd, unix::fs::OpenOptionsExt},
    path::Path,
};

use tokio::{io::AsyncReadExt, net::unix::pipe};

use crate::host::task::Tasks;

const FILE_LIMIT: u64 = 256 << 20;

pub fn arguments(fd: i32) -> [String; 2] {
    let filter = format!("filter-dump,id=capture,netdev=lab,file=/proc/self/fd/{fd}");
    ["-object".to_owned(), filter]
}

/// Returns the end that QEMU writes to. Each power-on gets a file of its own in `evidence`.
pub fn start(evidence: &Path, tasks: &Tasks) -> io::Result<OwnedFd> {
    let later = (2_u32..).map(|n| format!("network-{n}.pcap"));
    let mut names = std::iter::once("network.pcap".to_owned()).chain(later);
    let name = names.find(|name| !evidence.join(name).exists());
    // Private, as packets keep their secrets.
    let mut options = File::options();
    let options = options.write(true).create_new(true).mode(0o600);
    let mut file =
        tokio::fs::File::from_std(options.open(evidence.join(name.unwrap_or_default()))?);
    let (reader, writer) = io::pipe()?;
    let mut frames = pipe::Receiver::from_owned_fd(reader.into())?;
    tasks.spawn(async move {
        drop(tokio::io::copy(&mut (&mut frames).take(FILE_LIMIT), &mut file).await);
        // QEMU would stall on a full pipe.
        drop(tokio::io::copy(&mut frames, &mut tokio::io::sink()).await);
    });
    Ok(writer.into())
}
