//! What ends a run early: Ctrl-C, SIGTERM, or the harness's own deadline.

use std::{future, time::Duration};

use anyhow::{Context, Result, anyhow};
use muster_core::units::format_duration;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
    time::{Instant, sleep, sleep_until},
};

pub struct Interrupt {
    /// Why it came, and when.
    came: watch::Receiver<Option<(String, Instant)>>,
}

impl Interrupt {
    pub fn listen(deadline: Option<Duration>) -> Result<Interrupt> {
        let listen = |kind| signal(kind).context("cannot listen for signals");
        let (mut ctrl_c, mut terminate) = (
            listen(SignalKind::interrupt())?,
            listen(SignalKind::terminate())?,
        );
        Ok(Interrupt::by(deadline, async move {
            tokio::select! {
                _ = ctrl_c.recv() => "interrupted",
                _ = terminate.recv() => "terminated",
            }
        }))
    }

    /// Leaves the signals to the program that muster is a part of.
    pub fn only_at(deadline: Option<Duration>) -> Interrupt {
        Interrupt::by(deadline, future::pending())
    }

    fn by(
        deadline: Option<Duration>,
        signal: impl Future<Output = &'static str> + Send + 'static,
    ) -> Interrupt {
        let (sender, came) = watch::channel(None);
        tokio::spawn(async move {
            let limit = deadline.unwrap_or(Duration::MAX);
            let reason = tokio::select! {
                reason = signal => reason.to_owned(),
                () = sleep(limit) => format!("the deadline of {} passed", format_duration(limit)),
            };
            sender.send_replace(Some((reason, Instant::now())));
        });
        Interrupt { came }
    }

    /// `None` until it has come.
    pub fn reason(&self) -> Option<String> {
        Some(self.came.borrow().clone()?.0)
    }

    pub async fn wait(&self) -> anyhow::Error {
        anyhow!(self.arrival().await.0)
    }

    /// Waits until `grace` has passed since it came, however late this is called.
    pub async fn wait_out(&self, grace: Duration) {
        sleep_until(self.arrival().await.1 + grace).await;
    }

    async fn arrival(&self) -> (String, Instant) {
        let mut came = self.came.clone();
        let came = came.wait_for(Option::is_some).await.ok();
        match came.and_then(|it| it.clone()) {
            Some(came) => came,
            None => future::pending().await,
        }
    }

    /// Runs `work` unless it is interrupted first.
    pub async fn guard<T, E: From<anyhow::Error>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        tokio::select! {
            biased;
            reason = self.wait() => Err(reason.into()),
            outcome = work => outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_grace_counts_from_the_interruption() {
        let (began, seconds) = (Instant::now(), Duration::from_secs);
        let interrupt = Interrupt::only_at(Some(seconds(60)));
        sleep(seconds(64)).await;
        interrupt.wait_out(seconds(5)).await;
        assert_eq!(began.elapsed().as_secs(), 65);
    }
}
