//! The threads that muster's async code runs on.

use anyhow::Context;

/// Runs `work` to its end. It must not be called from async code.
pub fn block_on<T, E: From<anyhow::Error>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    // The cores are for the guests.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build();
    let runtime = runtime.context("cannot start threads")?;
    let outcome = runtime.block_on(work);
    // A download that was interrupted must not hold up the end.
    runtime.shutdown_background();
    outcome
}
