//! Chooses between KVM and emulation. `/dev/kvm` can open and still not run a guest, so only a
//! guest that boots counts as proof.

use std::{fs, path::Path, process::Stdio, time::Duration};

use anyhow::{Context, Result, anyhow};
use muster_images::{Cache, DebianGuest};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{process, resources};
use crate::{guest::debian, progress::Progress, terms::Accel, vm::Qemu};

/// Under KVM the probe takes well under a second.
const PROBE_LIMIT: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct Remembered {
    host: String,
    obstacle: Option<String>,
}

/// Whether an earlier failure on this host is believed, or put to the test again.
#[derive(Clone, Copy, PartialEq)]
pub enum PastFailure {
    Believe,
    Retry,
}

/// The accelerator that was asked for, or else the best that works.
pub async fn choose(
    wanted: Option<Accel>,
    cache: &Cache,
    qemu: &Qemu,
    guest: &DebianGuest,
    progress: &Progress,
) -> Result<Accel> {
    let past_failure = match wanted {
        Some(Accel::Tcg) => return Ok(Accel::Tcg),
        Some(Accel::Kvm) => PastFailure::Retry,
        None => PastFailure::Believe,
    };
    match (
        kvm_obstacle(cache, qemu, guest, past_failure).await?,
        wanted,
    ) {
        (None, _) => Ok(Accel::Kvm),
        (Some(obstacle), Some(_)) => Err(anyhow!("KVM does not work on this host: {obstacle}")),
        (Some(obstacle), None) => {
            progress.say(format!(
                "emulating, which is slower, as KVM does not work: {obstacle}"
            ));
            Ok(Accel::Tcg)
        }
    }
}

/// Why KVM cannot be used; `None` if it can.
pub async fn kvm_obstacle(
    cache: &Cache,
    qemu: &Qemu,
    guest: &DebianGuest,
    past_failure: PastFailure,
) -> Result<Option<String>> {
    if let Err(error) = fs::File::options().read(true).write(true).open("/dev/kvm") {
        return Ok(Some(format!("cannot open /dev/kvm: {error}")));
    }
    let kernel = rustix::system::uname()
        .release()
        .to_string_lossy()
        .into_owned();
    let host = format!("{kernel}, {}, {:?}", qemu.version, resources::processor());
    let path = cache.root().join("kvm.json");
    if let Some(known) = read(&path).filter(|known| known.host == host)
        && (known.obstacle.is_none() || past_failure == PastFailure::Believe)
    {
        return Ok(known.obstacle);
    }
    let obstacle = boot_probe(guest).await?;
    let remembered = serde_json::to_vec(&Remembered {
        host,
        obstacle: obstacle.clone(),
    })?;
    fs::write(&path, remembered).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(obstacle)
}

fn read(path: &Path) -> Option<Remembered> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

async fn boot_probe(guest: &DebianGuest) -> Result<Option<String>> {
    let mut qemu = process::command(Qemu::PROGRAM)
        .args(Qemu::platform(Accel::Kvm))
        .args([
            "-no-reboot",
            "-m",
            "256",
            "-serial",
            "stdio",
            "-append",
            debian::KERNEL_ARGS,
        ])
        .args(["-kernel".as_ref(), guest.kernel.as_os_str()])
        .args(["-initrd".as_ref(), guest.initramfs.as_os_str()])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start QEMU")?;
    let mut console = BufReader::new(qemu.stdout.take().context("QEMU has no console")?).lines();
    let booted = async {
        while let Ok(Some(line)) = console.next_line().await {
            if debian::stage_on_console(&line).is_some() {
                return true;
            }
        }
        false
    };
    let booted = tokio::time::timeout(PROBE_LIMIT, booted).await == Ok(true);
    qemu.start_kill()?;
    let complaint = qemu.wait_with_output().await?.stderr;
    let complaint = String::from_utf8_lossy(&complaint);
    let said = complaint.lines().find(|line| !line.contains("warning:"));
    let said = said
        .map(|line| format!(" (QEMU said: {line})"))
        .unwrap_or_default();
    Ok((!booted).then(|| format!("/dev/kvm opens, but a guest did not boot{said}")))
}
