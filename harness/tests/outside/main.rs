//! `muster diagnose`, on clusters and nodes that it did not boot. Only `lab` needs VMs.

#[path = "../common/mod.rs"]
mod common;
mod desk;
mod hosted;
mod kubeconfigs;
mod lab;
mod nodes;
mod servers;
mod talos;
