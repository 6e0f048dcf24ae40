//! The QEMU of this host, and the command line of one VM.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use muster_collect::process;
use muster_core::{Accel, MachineSize};

use crate::net::address::MTU;

/// The first with `-netdev stream`.
const OLDEST: (u32, u32) = (7, 2);
const BANNER_LIMIT: Duration = Duration::from_secs(15);

/// x86-64-v2, which Talos needs. With AVX, guests pick vector code that emulates slowly.
const EMULATED_CPU: &str = "Westmere";

const DIRECT_BOOT: &str =
    "-device virtio-blk-pci,drive=disk -device virtio-rng-pci -kernel kernel -initrd initramfs";
/// The disk comes first, as Talos halts if it is installed and finds itself started from the ISO.
const FIRMWARE_BOOT: &str = "-device virtio-blk-pci,drive=disk,bootindex=1 -device virtio-rng-pci \
    -drive if=none,id=iso,file=iso,format=raw,media=cdrom,readonly=on \
    -device virtio-scsi-pci -device scsi-cd,drive=iso,bootindex=2";

/// The descriptors that QEMU inherits. No socket has a path, so none can clash or be too long.
pub mod fd {
    pub const QMP: i32 = 10;
    pub const NIC: i32 = 11;
    pub const CONSOLE: i32 = 12;
    pub const AGENT: i32 = 13;
    pub const RAM: i32 = 14;
    pub const TERMINAL: i32 = 15;
    pub const CAPTURE: i32 = 16;
    pub const FIRST_LOG_PORT: i32 = 20;
}

#[derive(Clone)]
pub struct Qemu {
    pub version: String,
}

impl Qemu {
    pub const BINARY: &str = "qemu-system-x86_64";

    pub async fn find() -> Result<Qemu> {
        let missing = muster_images::system::missing();
        ensure!(
            missing.is_empty(),
            "system packages are missing; `muster setup` installs them with: {}",
            muster_images::system::install_command(&missing)
        );
        let mut qemu = process::command(Qemu::BINARY);
        let banner = process::output(qemu.arg("--version"), BANNER_LIMIT).await?;
        Qemu::from_banner(&banner)
    }

    fn from_banner(banner: &str) -> Result<Qemu> {
        let line = banner.lines().next().unwrap_or_default();
        let version = line.trim_start_matches("QEMU emulator version ");
        let mut numbers = version
            .split(['.', ' '])
            .map_while(|number| number.parse::<u32>().ok());
        let release = numbers.next().zip(numbers.next());
        let release = release.with_context(|| format!("cannot read QEMU's version in {line:?}"))?;
        let (major, minor) = OLDEST;
        ensure!(
            release >= OLDEST,
            "QEMU {version} is too old: muster needs {major}.{minor}"
        );
        Ok(Qemu {
            version: version.to_owned(),
        })
    }

    /// The arguments that make an empty machine.
    pub fn platform(accel: Accel) -> Vec<String> {
        let cpu_model = match accel {
            Accel::Kvm => "-accel kvm -cpu host".to_owned(),
            Accel::Tcg => format!("-accel tcg,thread=multi -cpu {EMULATED_CPU}"),
        };
        let board = "-machine q35,sata=off,smbus=off -nodefaults -no-user-config -display none";
        words(&format!("{board} {cpu_model}"))
    }
}

/// When its 1GiB of translated code is full, an emulator drops it all. It can keep at most twice that.
pub fn keep_more_code(arguments: &mut [String]) {
    if let Some(emulator) = arguments.iter_mut().find(|it| it.starts_with("tcg,")) {
        *emulator += ",tb-size=2048";
    }
}

/// What a guest system boots from, and the channels that it speaks on.
#[derive(Clone, Default)]
pub struct Boot {
    pub kernel: PathBuf,
    pub initramfs: PathBuf,
    pub kernel_args: String,
    /// They follow the node's own disk: `vdb`, `vdc` and so on.
    pub read_only_disks: Vec<PathBuf>,
    /// Names of virtio ports that carry a log each.
    pub log_ports: &'static [&'static str],
    pub has_agent: bool,
    /// A raw image that a new disk starts from. Without one it is blank.
    pub first_disk: Option<PathBuf>,
    /// With one, the firmware boots the disk or else this, and the kernel above is not used.
    pub iso: Option<PathBuf>,
    /// Whether the guest may restart itself. If not, a reset ends QEMU.
    pub reboots: bool,
}

/// Where a VM's memory lives.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Anonymous,
    /// In a file that muster holds too, so that the VM can be snapshotted.
    Shared,
    /// A copy-on-write view of a snapshot's.
    CopyOnWrite,
}

/// Files are named relative to the VM's directory, so no path can be mistaken for an option.
pub fn arguments(
    accel: Accel,
    size: MachineSize,
    mac: &str,
    boot: &Boot,
    memory: Memory,
) -> Vec<String> {
    let mib = size.memory.as_mib();
    let backend = match memory {
        Memory::Anonymous => "ram".to_owned(),
        Memory::Shared => format!("file,share=on,mem-path=/proc/self/fd/{}", fd::RAM),
        Memory::CopyOnWrite => "file,share=off,mem-path=ram".to_owned(),
    };
    let mut options = vec![
        format!("-S -smp {} -m {mib} -machine memory-backend=ram", size.cpus),
        format!("-object memory-backend-{backend},id=ram,size={mib}M"),
        format!(
            "-chardev socket,id=qmp,fd={} -mon qmp,mode=control",
            fd::QMP
        ),
        format!(
            "-chardev file,id=console,path=/proc/self/fd/{} -serial chardev:console",
            fd::CONSOLE
        ),
        format!(
            "-netdev stream,id=lab,server=off,addr.type=fd,addr.str={}",
            fd::NIC
        ),
        format!("-device virtio-net-pci,id=nic,netdev=lab,mac={mac},host_mtu={MTU},romfile="),
        // The disk dies with the lab, so a flush would protect nothing.
        "-drive if=none,id=disk,file=disk.qcow2,format=qcow2,cache=unsafe".to_owned(),
    ];
    let (devices, kernel_args) = match boot.iso {
        None => (
            DIRECT_BOOT,
            vec!["-append".to_owned(), boot.kernel_args.clone()],
        ),
        Some(_) => (FIRMWARE_BOOT, Vec::new()),
    };
    options.push(devices.to_owned());
    if !boot.reboots {
        options.push("-no-reboot".to_owned());
    }
    for n in 0..boot.read_only_disks.len() {
        options.push(format!(
            "-drive if=none,id=ro{n},file=ro{n},format=raw,readonly=on"
        ));
        options.push(format!("-device virtio-blk-pci,drive=ro{n}"));
    }
    if boot.has_agent || !boot.log_ports.is_empty() {
        options.push("-device virtio-serial-pci,max_ports=4".to_owned());
    }
    for (name, fd) in boot.log_ports.iter().zip(fd::FIRST_LOG_PORT..) {
        options.push(format!("-chardev file,id={name},path=/proc/self/fd/{fd}"));
        options.push(format!("-device virtserialport,chardev={name},name={name}"));
    }
    if boot.has_agent {
        options.push(format!("-chardev socket,id=agent,fd={}", fd::AGENT));
        options.push("-device virtserialport,chardev=agent,name=agent".to_owned());
        options.push(format!("-chardev socket,id=terminal,fd={}", fd::TERMINAL));
        options.push("-device virtconsole,chardev=terminal".to_owned());
    }
    [
        Qemu::platform(accel),
        words(&options.join(" ")),
        kernel_args,
    ]
    .concat()
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use muster_core::units::Size;

    use super::*;

    #[test]
    fn no_path_reaches_the_command_line() {
        let path = PathBuf::from("/a b,readonly=off/-monitor");
        let boot = Boot {
            kernel: path.clone(),
            initramfs: path.clone(),
            read_only_disks: vec![path.clone()],
            first_disk: Some(path),
            ..Boot::default()
        };
        let (memory, disk) = (Size::gib(1), Size::gib(10));
        let size = MachineSize {
            cpus: 1,
            memory,
            disk,
        };
        let line = arguments(Accel::Tcg, size, "", &boot, Memory::CopyOnWrite).join(" ");
        assert!(
            line.contains("file=ro0") && !line.contains("-monitor"),
            "{line}"
        );
    }

    #[test]
    fn versions_are_compared_as_numbers() {
        let check = |version| Qemu::from_banner(&format!("QEMU emulator version {version}\nCopy"));
        assert_eq!(
            check("10.0.2 (Debian 1:10.0.2)").unwrap().version,
            "10.0.2 (Debian 1:10.0.2)"
        );
        assert!(check("7.2.0").is_ok());
        assert!(
            check("6.2.0")
                .err()
                .unwrap()
                .to_string()
                .contains("6.2.0 is too old")
        );
        assert!(check("unknown").is_err());
    }
}
