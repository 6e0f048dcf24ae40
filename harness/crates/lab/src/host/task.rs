//! A lab's background tasks. Tokio would only end one that panics, and a lab that has lost its
//! switch or a log then looks like a node that does not join.

use std::{any::Any, panic::AssertUnwindSafe, sync::Arc};

use anyhow::{Error, anyhow};
use futures::FutureExt;
use tokio::sync::SetOnce;
use tokio_util::task::TaskTracker;
use tracing::{Instrument, instrument::WithSubscriber};

#[derive(Clone, Debug, Default)]
pub struct Tasks {
    tracker: TaskTracker,
    first_panic: Arc<SetOnce<String>>,
}

impl Tasks {
    /// The task traces where its caller does, and in the caller's span.
    pub fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        let first_panic = self.first_panic.clone();
        let supervised = async move {
            if let Err(error) = catch(task).await {
                tracing::error!("{error}");
                drop(first_panic.set(error.to_string()));
            }
        };
        self.tracker
            .spawn(supervised.in_current_span().with_current_subscriber());
    }

    /// Waits for any of them to panic.
    pub async fn panic(&self) -> Error {
        anyhow!(self.first_panic.wait().await.clone())
    }

    /// Waits for all of them to end.
    pub async fn join(&self) {
        self.tracker.close();
        self.tracker.wait().await;
    }
}

pub async fn catch<T>(work: impl Future<Output = T>) -> Result<T, Error> {
    let outcome = AssertUnwindSafe(work).catch_unwind().await;
    outcome.map_err(|panic| anyhow!("muster has a bug, and panicked: {}", message(&*panic)))
}

fn message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref().copied()).unwrap_or("")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_is_heard_with_its_words_and_only_in_its_own_lab() {
        let (own, other) = (Tasks::default(), Tasks::default());
        own.spawn(async { panic!("frame {} is short", std::hint::black_box(7)) });
        other.spawn(async {});
        tokio::join!(own.join(), other.join());
        let heard = own.panic().now_or_never().unwrap().to_string();
        assert!(heard.ends_with("panicked: frame 7 is short"), "{heard}");
        assert!(other.panic().now_or_never().is_none());
    }
}
