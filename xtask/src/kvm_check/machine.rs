//! The emulated machine. It sees the host's files, and can write to one directory of them.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

use super::{output, packages};

const INIT: &str = include_str!("init");

/// With two CPUs the machine has died in mid-run. The features after AVX's are those that QEMU
/// would warn of.
const HARDWARE: &str = "-machine q35 -accel tcg -smp 1 -m 12G -nodefaults -display none -no-reboot \
    -serial stdio -cpu EPYC,+svm,+npt,+vgif,-avx,-avx2,-fma,-f16c,\
    -fxsr-opt,-misalignsse,-osvw,-topoext,-nrip-save,-xsavec";
/// For libfaketime: the machine's clocks run at a quarter of the host's speed. By the host's, a nested
/// control plane is so slow that its clients time out and reconnect faster than it can answer.
const SLOW_CLOCKS: [(&str, &str); 3] = [
    ("FAKETIME", "+0 x0.25"),
    ("FAKETIME_DONT_FAKE_MONOTONIC", "0"),
    ("NO_FAKE_STAT", "1"),
];
const KERNEL_ARGS: &str = "console=ttyS0 quiet panic=-1 mitigations=off";

/// The directories of the kernel's modules that hold KVM, 9p and all that those need.
const MODULES: &str = "arch/x86/kvm virt drivers/virtio drivers/crypto/ccp drivers/char/hw_random \
    net/9p fs/9p fs/netfs fs/fscache fs/overlayfs";

pub struct Machine {
    dir: PathBuf,
    /// In QEMU 7.2's AMD-V, the inner guest's programs crash.
    trixie: PathBuf,
    bookworm: PathBuf,
}

impl Machine {
    pub fn prepare(dir: &Path) -> Result<Machine> {
        fs::create_dir_all(dir)?;
        Ok(Machine {
            trixie: packages::unpack(dir, "trixie", "qemu-system-x86 libfaketime")?,
            bookworm: packages::unpack(dir, "bookworm", "linux-image-amd64 busybox-static")?,
            dir: dir.to_owned(),
        })
    }

    /// Runs a command of the host's in it, and shows its console.
    pub fn run(&self, command: &[OsString], cache: &Path, writable: &Path) -> Result<()> {
        let release = fs::read_dir(self.bookworm.join("lib/modules"))?.next();
        let release = release
            .context("Debian's package has no kernel")??
            .file_name();
        let release = release.to_string_lossy();
        let initramfs = self.initramfs(&release, &job(command, cache, writable)?)?;
        let share = |tag: &str, path: &Path| {
            let path = path.display().to_string().replace(',', ",,");
            format!("local,mount_tag={tag},path={path},security_model=none,multidevs=remap")
        };
        let libraries = self.trixie.join("usr/lib/x86_64-linux-gnu");
        // Its libraries are newer than the host's, so it needs its own loader too.
        let status = Command::new(libraries.join("ld-linux-x86-64.so.2"))
            .args([
                "--preload".into(),
                libraries.join("faketime/libfaketimeMT.so.1"),
            ])
            .envs(SLOW_CLOCKS)
            .arg("--library-path")
            .args([&libraries, &self.trixie.join("usr/bin/qemu-system-x86_64")])
            .env("QEMU_MODULE_DIR", libraries.join("qemu"))
            .args(["-L".into(), self.trixie.join("usr/share/qemu")])
            .args(["-L".into(), self.trixie.join("usr/share/seabios")])
            .args(HARDWARE.split_whitespace())
            .args(["-virtfs", &(share("host", Path::new("/")) + ",readonly=on")])
            .args(["-virtfs", &share("results", writable)])
            .args([
                "-kernel".into(),
                self.bookworm.join(format!("boot/vmlinuz-{release}")),
            ])
            .args(["-initrd".into(), initramfs])
            .args(["-append", KERNEL_ARGS])
            .stdin(Stdio::null())
            .status()
            .context("cannot start the unpacked QEMU")?;
        ensure!(status.success(), "the emulated machine died ({status})");
        Ok(())
    }

    fn initramfs(&self, release: &str, job: &str) -> Result<PathBuf> {
        let tree = tempfile::tempdir_in(&self.dir)?;
        let (tree, busybox) = (tree.path(), self.bookworm.join("bin/busybox"));
        fs::copy(&busybox, tree.join("busybox"))?;
        fs::write(tree.join("job"), job)?;
        fs::write(tree.join("init"), INIT)?;
        fs::set_permissions(tree.join("init"), fs::Permissions::from_mode(0o755))?;
        let modules = MODULES.split_whitespace();
        let modules = modules.map(|it| format!("lib/modules/{release}/kernel/{it}"));
        let mut copy = Command::new("cp");
        copy.current_dir(&self.bookworm).args(["-r", "--parents"]);
        output(copy.args(modules).arg(tree))?;

        let archive = self.dir.join("initramfs.cpio");
        let mut pack = Command::new("sh");
        pack.args(["-c", r#"find . | ./busybox cpio -o -H newc >"$0""#]);
        output(pack.arg(&archive).current_dir(tree))?;
        Ok(archive)
    }
}

/// What `init` reads: where the results go, and the command.
fn job(command: &[OsString], cache: &Path, writable: &Path) -> Result<String> {
    let quoted = |word: &OsStr| format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"));
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(format!(
        "results={}\ncache={}\nfolder={}\npath={}\nset -- {}\n",
        quoted(writable.as_os_str()),
        quoted(cache.as_os_str()),
        quoted(env::current_dir()?.as_os_str()),
        quoted(&path),
        command
            .iter()
            .map(|word| quoted(word))
            .collect::<Vec<_>>()
            .join(" ")
    ))
}
