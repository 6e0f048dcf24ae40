//! What a lab runs on.

use crate::words;

words! {
    pub mod public_guest;
    /// The system that the nodes run.
    Guest, "guest" {
        /// A small Debian system with upstream's kubelet.
        Debian = "debian",
        /// Talos Linux.
        Talos = "talos",
    }
}

words! {
    pub mod public_accel;
    /// How QEMU runs guest code.
    Accel, "accelerator" {
        Kvm = "kvm",
        Tcg = "tcg",
    }
}

impl Accel {
    /// Budgets are written for KVM, with much room. Emulation needs some of that room and more.
    pub fn time_scale(self) -> f64 {
        match self {
            Accel::Kvm => 1.0,
            Accel::Tcg => 2.0,
        }
    }
}
