//! Asks a lab again and again, for what no watch reports.

use std::time::Duration;

use anyhow::anyhow;
use muster_core::{Error, Result};
use tokio::time::{Instant, sleep, timeout};

const INTERVAL: Duration = Duration::from_millis(500);
/// So that a hold ends even if the lab falls silent.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

/// Fails with the latest error, unless `look` succeeds in time.
pub async fn until(within: Duration, look: impl AsyncFn() -> Result<()>) -> Result<()> {
    let mut latest = None;
    let tries = async {
        while let Err(error) = look().await {
            latest = Some(error);
            sleep(INTERVAL).await;
        }
    };
    if timeout(within, tries).await.is_ok() {
        return Ok(());
    }
    let why = latest.map_or("there has been no answer".to_owned(), |it| it.to_string());
    Err(Error::failed(anyhow!("time is up, and {why}")))
}

/// Fails unless `look` succeeds each time, the last of which is after `hold`.
pub async fn throughout(hold: Duration, look: impl AsyncFn() -> Result<()>) -> Result<()> {
    let began = Instant::now();
    loop {
        let so_far = began.elapsed();
        let silence = |_| Err(anyhow!("there was no answer").into());
        let answer = timeout(ANSWER_LIMIT, look()).await.unwrap_or_else(silence);
        answer.map_err(|why| lapsed(so_far, why))?;
        if so_far >= hold {
            return Ok(());
        }
        sleep(INTERVAL.min(hold - so_far)).await;
    }
}

/// The error of a `for`.
pub fn lapsed(after: Duration, why: impl std::fmt::Display) -> Error {
    Error::failed(anyhow!(
        "it held for {:.1} s, and then {why}",
        after.as_secs_f64()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds from `from` until `to` seconds after it was made.
    fn holding(from: f64, to: f64) -> impl AsyncFn() -> Result<()> {
        let began = Instant::now();
        async move || match began.elapsed().as_secs_f64() {
            now if (from..to).contains(&now) => Ok(()),
            _ => Err(anyhow!("it is not so").into()),
        }
    }

    #[tokio::test]
    async fn a_miss_gives_the_last_reason() {
        let second = Duration::from_secs(1);
        assert!(until(60 * second, holding(0.2, 99.0)).await.is_ok());
        let late = until(second, holding(99.0, 99.0)).await.unwrap_err();
        assert_eq!(late.to_string(), "time is up, and it is not so");
        assert!(throughout(second, holding(0.0, 99.0)).await.is_ok());
        // Only the look at the very end can see this.
        let brief = throughout(second, holding(0.0, 0.99)).await.unwrap_err();
        assert!(brief.to_string().ends_with("and then it is not so"));
    }
}
