//! A lab that is held after its verdict, and the socket on which other commands reach it.

mod client;
pub mod logs;
mod server;
mod socket;
mod status;
pub mod tty;
mod wire;

pub use client::{HeldLab, NoSuchLab};
pub use server::Server;
pub use status::{Access, Status};
pub use wire::{Reply, Request};
