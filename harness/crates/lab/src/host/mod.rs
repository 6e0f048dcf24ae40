//! What muster needs to know about, and from, the machine it runs on.

pub mod admission;
pub mod linux;
pub mod load;
pub mod lock;
pub mod peer;
pub mod priority;
pub mod private;
mod proc;
pub mod resources;
pub mod suspend;
pub mod task;
pub mod tsc;
pub mod usage;
