//! The rate of the host's time-stamp counter, which an emulated guest reads as its own.

use std::time::{Duration, Instant};

use muster_core::Accel;
use tokio::{sync::OnceCell, time::sleep};

/// Long enough to know the rate to a few parts in a million.
const SPAN: Duration = Duration::from_millis(20);

/// Spares an emulated kernel its own measurement. It begins with a space, unless it is empty.
pub async fn kernel_arg(accel: Accel) -> String {
    let khz = match accel {
        Accel::Kvm => None,
        Accel::Tcg => rate().await,
    };
    khz.map(|khz| format!(" tsc_early_khz={khz}"))
        .unwrap_or_default()
}

/// In kHz, measured once.
async fn rate() -> Option<u32> {
    static RATE: OnceCell<Option<u32>> = OnceCell::const_new();
    *RATE.get_or_init(measure).await
}

async fn measure() -> Option<u32> {
    let (began, first) = reading()?;
    sleep(SPAN).await;
    let (ended, last) = reading()?;
    let ticks = u128::from(last.checked_sub(first)?);
    let khz = (ticks * 1_000_000).checked_div((ended - began).as_nanos())?;
    khz.try_into().ok()
}

/// The clock and the counter at one moment. The quickest of several tries was not interrupted.
fn reading() -> Option<(Instant, u64)> {
    let tries = (0..16).map(|_| (Instant::now(), counter(), Instant::now()));
    let (at, ticks, _) = tries.min_by_key(|(before, _, after)| *after - *before)?;
    Some((at, ticks?))
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "no file tells a user the counter's rate")]
fn counter() -> Option<u64> {
    // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
    Some(unsafe { std::arch::x86_64::_rdtsc() })
}

#[cfg(not(target_arch = "x86_64"))]
fn counter() -> Option<u64> {
    None
}
