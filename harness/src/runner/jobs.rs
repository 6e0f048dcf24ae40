//! Keeps a number of runs going at once.

use std::num::NonZeroUsize;

use futures::{StreamExt, stream::FuturesUnordered};

/// Asks `next` again whenever a run ends, as its result may give rise to more. Returns once there
/// is no more and none is under way. After an error no run begins, but the others get to their end.
pub async fn side_by_side<F: Future<Output = Result<(), E>>, E>(
    jobs: NonZeroUsize,
    mut next: impl FnMut() -> Option<F>,
) -> Result<(), E> {
    let (mut running, mut outcome) = (FuturesUnordered::new(), Ok(()));
    loop {
        while outcome.is_ok()
            && running.len() < jobs.get()
            && let Some(run) = next()
        {
            running.push(run);
        }
        match running.next().await {
            Some(ended) => outcome = outcome.and(ended),
            None => return outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{cell::RefCell, collections::VecDeque, time::Duration};

    use tokio::time::{Instant, sleep};

    use super::*;

    /// When each run began. One of 3 s gives rise to two of 1 s, and one of 0 s fails.
    async fn starts(jobs: usize, seconds: &[u64]) -> (Vec<u64>, Result<(), ()>) {
        let waiting = &RefCell::new(VecDeque::from(seconds.to_vec()));
        let (began, mut starts) = (Instant::now(), Vec::new());
        let next = || {
            let seconds = waiting.borrow_mut().pop_front()?;
            starts.push(began.elapsed().as_secs());
            Some(async move {
                sleep(Duration::from_secs(seconds)).await;
                if seconds == 3 {
                    waiting.borrow_mut().extend([1, 1]);
                }
                (seconds > 0).then_some(()).ok_or(())
            })
        };
        let outcome = side_by_side(jobs.try_into().unwrap(), next).await;
        (starts, outcome)
    }

    #[tokio::test(start_paused = true)]
    async fn a_run_begins_as_soon_as_a_job_is_free() {
        assert_eq!(starts(1, &[9, 2, 2]).await, (vec![0, 9, 11], Ok(())));
        assert_eq!(starts(2, &[9, 2, 2, 2]).await, (vec![0, 0, 2, 4], Ok(())));
        assert_eq!(starts(2, &[3]).await, (vec![0, 3, 3], Ok(())));
        assert_eq!(starts(1, &[2, 0, 2]).await, (vec![0, 2], Err(())));
        let began = Instant::now();
        assert_eq!(starts(2, &[5, 0, 2]).await, (vec![0, 0], Err(())));
        assert_eq!(began.elapsed().as_secs(), 5);
    }
}
