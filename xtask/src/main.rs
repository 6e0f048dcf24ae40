//! Sets up what muster needs, then runs it.
fn main() {}
