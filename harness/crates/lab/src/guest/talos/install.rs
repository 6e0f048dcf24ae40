//! What a node boots and installs its system from.

use muster_core::Accel;
use muster_images::{Schematic, TalosVersion};
use serde_json::{Value, json};

use crate::host::tsc;

/// A release's own ISO and installer set these. Talos refuses to boot without the first three.
const STOCK_ARGS: &str = "slab_nomerge pti=on talos.platform=metal printk.devkmsg=on";

/// The dashboard would take over the console.
const LAB_ARGS: &str =
    "console=ttyS0 loglevel=6 net.ifnames=0 talos.dashboard.disabled=1 talos.auditd.disabled=1";

/// These undo hardening and skip checks that are costly to emulate. Talos reads the first `pti`,
/// and the kernel the last. The configuration starts the CPUs after the first.
const EMULATION_ARGS: &str = "pti=off mitigations=off init_on_alloc=0 cryptomgr.notests \
    no_timer_check tsc=reliable nowatchdog highres=off maxcpus=1";

/// The Image Factory's name for Talos without extensions.
const PLAIN_SCHEMATIC: &str = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba";

/// For a kernel that comes from the host.
pub fn all_kernel_args(accel: Accel) -> String {
    format!("{STOCK_ARGS} {}", lab_args(accel))
}

/// For a kernel that comes from an ISO or a disk, which has the others.
pub async fn extra_kernel_args(accel: Accel) -> String {
    lab_args(accel) + &tsc::kernel_arg(accel).await
}

fn lab_args(accel: Accel) -> String {
    match accel {
        Accel::Kvm => LAB_ARGS.to_owned(),
        Accel::Tcg => format!("{LAB_ARGS} {EMULATION_ARGS}"),
    }
}

/// Has the installer give the installed system the lab's kernel arguments.
pub async fn patch(version: TalosVersion, accel: Accel) -> Value {
    let args = extra_kernel_args(accel).await;
    let mut install = json!({"extraKernelArgs": args.split(' ').collect::<Vec<_>>()});
    if version.minor() >= 12 {
        install["grubUseUKICmdline"] = false.into();
    }
    json!({"machine": {"install": install}})
}

pub fn installer(version: TalosVersion, schematic: Option<&Schematic>) -> String {
    let of_factory = |id: &str| format!("factory.talos.dev/metal-installer/{id}:{version}");
    match (schematic, version.minor()) {
        (Some(schematic), _) => of_factory(&schematic.to_string()),
        (None, ..=13) => format!("ghcr.io/siderolabs/installer:{version}"),
        (None, 14..) => of_factory(PLAIN_SCHEMATIC),
    }
}
