//! The lifetime of a server on the gateway, and its loop of accepting connections.

use std::net::SocketAddrV4;

use tokio_util::sync::{CancellationToken, DropGuard};

use super::tcp::{LabStream, Tcp};
use crate::host::task::Tasks;

/// A running server. Dropping it stops the server and closes its connections.
#[derive(Debug)]
#[must_use = "a service stops when it is dropped"]
pub struct Service(DropGuard, Tasks);

/// Starts tasks that end with their service.
#[derive(Clone)]
pub struct Scope(CancellationToken, Tasks);

impl Service {
    pub(super) fn new(stopped: CancellationToken, tasks: Tasks) -> Self {
        Self(stopped.drop_guard(), tasks)
    }

    pub(super) fn scope(&self) -> Scope {
        Scope(self.0.token().clone(), self.1.clone())
    }

    /// Runs `handle` for each connection to `at`. A SYN gets a reset unless `is_open`.
    pub(super) fn listen<F: Future<Output: Send> + Send + 'static>(
        self,
        tcp: &Tcp,
        at: SocketAddrV4,
        is_open: impl Fn() -> bool + Send + 'static,
        handle: impl FnOnce(LabStream) -> F + Clone + Send + 'static,
    ) -> Self {
        let stopped = self.0.token().clone();
        let mut arrivals = tcp.listen(at, move || !stopped.is_cancelled() && is_open());
        let scope = self.scope();
        self.scope().spawn(async move {
            while let Some(stream) = arrivals.recv().await {
                let handle = handle.clone();
                scope.spawn(async move {
                    if stream.established().await.is_ok() {
                        handle(stream).await;
                    }
                });
            }
        });
        self
    }
}

impl Scope {
    /// Runs `task` until it is done or the service stops.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.1.spawn(self.0.clone().run_until_cancelled_owned(task));
    }
}
