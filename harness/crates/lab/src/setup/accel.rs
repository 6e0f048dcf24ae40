//! Chooses between KVM and emulation. `/dev/kvm` can open and still not run a guest, so only a
//! guest that boots counts as proof.

use std::{
    fs,
    path::Path,
    pin::pin,
    process::Stdio,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, anyhow};
use muster_collect::process;
use muster_core::Accel;
use muster_images::Cache;
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    time::timeout,
};

use crate::{
    guest,
    host::{
        load::{Canary, Meter},
        resources, usage,
    },
    progress::Progress,
    vm::{Boot, Qemu},
};

/// Under KVM the probe takes about a second.
const ROUND: Duration = Duration::from_secs(10);
const PATIENT_ROUND: Duration = Duration::from_secs(40);
/// A round on a starved host shows nothing, so another follows.
const MOST_ROUNDS: usize = 6;
/// What slowed the host may not have shown in its own counters.
const FAILURE_LIFE: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
struct Remembered {
    host: String,
    obstacle: Option<String>,
    when: SystemTime,
}

/// Whether an earlier failure on this host is believed, or put to the test again.
#[derive(Clone, Copy, PartialEq)]
pub enum PastFailure {
    Believe,
    Retry,
    /// KVM was asked for, so one that is slow, as in a nested machine, will do.
    RetryPatiently,
}

/// The accelerator that was asked for, or else the best that works.
pub async fn choose(
    wanted: Option<Accel>,
    cache: &Cache,
    qemu: &Qemu,
    guest: impl Future<Output = Result<Boot>>,
    progress: &Progress,
) -> Result<Accel> {
    let past_failure = match wanted {
        Some(Accel::Tcg) => return Ok(Accel::Tcg),
        Some(Accel::Kvm) => PastFailure::RetryPatiently,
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

/// Why KVM cannot be used; `None` if it can. `guest` is awaited only if one has to be tried.
pub async fn kvm_obstacle(
    cache: &Cache,
    qemu: &Qemu,
    guest: impl Future<Output = Result<Boot>>,
    past_failure: PastFailure,
) -> Result<Option<String>> {
    if let Err(error) = fs::File::options().read(true).write(true).open("/dev/kvm") {
        return Ok(Some(format!("cannot open /dev/kvm: {error}")));
    }
    let kernel = rustix::system::uname()
        .release()
        .to_string_lossy()
        .into_owned();
    let host = format!("{kernel}, {}, {:?}", qemu.version, resources::cpu_model());
    let path = cache.root().join("kvm.json");
    if let Some(known) = read(&path).filter(|known| known.holds(&host, past_failure)) {
        return Ok(known.obstacle);
    }
    let round = match past_failure {
        PastFailure::RetryPatiently => PATIENT_ROUND,
        _ => ROUND,
    };
    let (obstacle, is_certain) = boot_probe(&guest.await?, round).await?;
    if is_certain {
        let remembered = serde_json::to_vec(&Remembered {
            host,
            obstacle: obstacle.clone(),
            when: SystemTime::now(),
        })?;
        fs::write(&path, remembered).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(obstacle)
}

impl Remembered {
    fn holds(&self, host: &str, past_failure: PastFailure) -> bool {
        let is_recent = self.when.elapsed().is_ok_and(|age| age < FAILURE_LIFE);
        let is_believed = past_failure == PastFailure::Believe && is_recent;
        self.host == host && (self.obstacle.is_none() || is_believed)
    }
}

fn read(path: &Path) -> Option<Remembered> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Also says whether the host had the time to show it.
async fn boot_probe(guest: &Boot, round: Duration) -> Result<(Option<String>, bool)> {
    let mut qemu = process::command(Qemu::BINARY)
        .args(Qemu::platform(Accel::Kvm))
        .args(["-no-reboot", "-m", "1024", "-serial", "stdio"])
        .args(["-append", &guest.kernel_args])
        .args(["-kernel".as_ref(), guest.kernel.as_os_str()])
        .args(["-initrd".as_ref(), guest.initramfs.as_os_str()])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start QEMU")?;
    let mut console = BufReader::new(qemu.stdout.take().context("QEMU has no console")?).lines();
    let booted = async {
        while let Ok(Some(line)) = console.next_line().await {
            if guest::shows_boot(&line) {
                return true;
            }
        }
        false
    };
    let pid = qemu.id();
    let booted = unless_slow(booted, round, || {
        pid.and_then(usage::cpu_of).unwrap_or_default()
    })
    .await;
    qemu.start_kill()?;
    let stderr = qemu.wait_with_output().await?.stderr;
    let stderr = String::from_utf8_lossy(&stderr);
    let said = stderr.lines().find(|line| !line.contains("warning:"));
    let said = said
        .map(|line| format!(" (QEMU said: {line})"))
        .unwrap_or_default();
    Ok(match booted {
        Some(true) => (None, true),
        Some(false) => (
            Some(format!("/dev/kvm opens, but a guest did not boot{said}")),
            true,
        ),
        None => (
            Some("the host is too busy to boot a guest in time".to_owned()),
            false,
        ),
    })
}

/// `Some(false)` after a round in which the host had room, and `None` if it never had.
async fn unless_slow(
    booted: impl Future<Output = bool>,
    round: Duration,
    cpu: impl Fn() -> Duration,
) -> Option<bool> {
    let (mut booted, canary) = (pin!(booted), Canary::calibrate());
    for _ in 0..MOST_ROUNDS {
        let meter = Meter::start(canary, cpu());
        if let Ok(has_booted) = timeout(round, &mut booted).await {
            return Some(has_booted);
        }
        if meter.starvation(cpu()).is_none() {
            return Some(false);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_success_lasts_and_a_failure_is_soon_tried_again() {
        let holds = |obstacle: Option<&str>, minutes: u64, past_failure| {
            let known = Remembered {
                host: "a".to_owned(),
                obstacle: obstacle.map(str::to_owned),
                when: SystemTime::now() - Duration::from_secs(minutes * 60),
            };
            known.holds("a", past_failure)
        };
        assert!(holds(None, 9000, PastFailure::Retry));
        assert!(holds(Some("no boot"), 59, PastFailure::Believe));
        assert!(!holds(Some("no boot"), 61, PastFailure::Believe));
        assert!(!holds(Some("no boot"), 0, PastFailure::Retry));
    }
}
