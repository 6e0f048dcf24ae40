//! What ends a run early: Ctrl-C, SIGTERM, or the harness's own deadline.

use std::{future, time::Duration};

use anyhow::{Context, Result, anyhow};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};

use crate::units::format_duration;

pub struct Interrupt {
    reason: watch::Receiver<Option<String>>,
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
        let (sender, reason) = watch::channel(None);
        tokio::spawn(async move {
            let limit = deadline.unwrap_or(Duration::MAX);
            sender.send_replace(Some(tokio::select! {
                reason = signal => reason.to_owned(),
                () = tokio::time::sleep(limit) => format!("the deadline of {} passed", format_duration(limit)),
            }));
        });
        Interrupt { reason }
    }

    /// `None` until it has come.
    pub fn reason(&self) -> Option<String> {
        self.reason.borrow().clone()
    }

    pub async fn wait(&self) -> anyhow::Error {
        let reason = self
            .reason
            .clone()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|reason| reason.clone());
        match reason {
            Some(reason) => anyhow!(reason),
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
