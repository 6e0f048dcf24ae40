//! What holds of all that muster shows.

/// Nothing in it can steer a terminal.
#[track_caller]
pub(crate) fn assert_printable(text: &str) {
    let steers = |c: char| c.is_control() && c != '\n';
    assert!(!text.contains(steers), "{text:?}");
}
