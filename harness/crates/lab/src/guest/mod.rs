//! The systems that nodes run. The rest of muster knows a guest only by the traits in `os`.

pub mod debian;
mod os;
mod select;
mod spec;
pub mod talos;

pub use os::{CONTROL_PLANE_PODS, GuestConfig, GuestEnv, GuestNode, GuestOs};
pub use select::{GuestOptions, shows_boot, unsupported};
pub use spec::{ControlPlaneSpec, ENTRY, Join, Machine, ManagementSecrets, NodeSpec, Services};
