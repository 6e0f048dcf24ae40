//! Locks that several crates take alike.

/// Ignores poisoning: some locks are taken in destructors, where a second panic would abort.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
