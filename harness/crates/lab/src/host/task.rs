//! Background tasks whose panic is heard of. Tokio would only end the task, and a lab that has lost
//! its switch or a log then looks like a node that does not join.

use std::{any::Any, panic::AssertUnwindSafe, sync::LazyLock};

use anyhow::{Error, anyhow};
use futures::FutureExt;
use tokio::sync::watch;

/// One for the process, as a switch or a VM does not know its lab.
static LATEST: LazyLock<watch::Sender<String>> = LazyLock::new(watch::Sender::default);

/// The panics of tasks from now on.
pub struct Panics(watch::Receiver<String>);

pub fn spawn(task: impl Future<Output: Send> + Send + 'static) {
    tokio::spawn(async move {
        if let Err(error) = catch(task).await {
            LATEST.send_replace(error.to_string());
        }
    });
}

pub async fn catch<T>(work: impl Future<Output = T>) -> Result<T, Error> {
    let outcome = AssertUnwindSafe(work).catch_unwind().await;
    outcome.map_err(|panic| anyhow!("muster has a bug, and panicked: {}", message(&*panic)))
}

fn message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref().copied()).unwrap_or("")
}

impl Panics {
    pub fn listen() -> Panics {
        Panics(LATEST.subscribe())
    }

    pub async fn next(&mut self) -> Error {
        // The sender is static, so this cannot fail.
        drop(self.0.changed().await);
        anyhow!(self.0.borrow().clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_in_a_task_is_heard_with_its_words() {
        let mut panics = Panics::listen();
        spawn(async { panic!("frame {} is short", std::hint::black_box(7)) });
        let heard = panics.next().await.to_string();
        assert!(heard.ends_with("panicked: frame 7 is short"), "{heard}");
    }
}
