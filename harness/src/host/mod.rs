//! What muster needs to know about, and from, the machine it runs on.

pub mod accel;
pub mod admission;
pub mod load;
pub mod lock;
pub mod peer;
pub mod priority;
pub mod private;
pub mod process;
pub mod resources;
pub mod runtime;
pub mod suspend;
pub mod task;
pub mod text;
pub mod tsc;
pub mod usage;
pub mod within;
pub mod yaml;
