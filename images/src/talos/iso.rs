//! The ISO of a Talos release, or of an Image Factory schematic.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::{fmt, str::FromStr};

use anyhow::{Context, Error, Result, ensure};

use super::{CHECKSUMS, Meter, TalosFiles, TalosVersion, checked_in, listed};
use crate::cache::{Partial, Slot};
use crate::{Cache, Progress, download};

const ISO: &str = "metal-amd64.iso";
/// Each file of an ISO begins a sector, and zeroes fill its last.
const SECTOR: usize = 2048;
const MENU_START: &str = "set default=0\n";

/// The Image Factory's name for a set of extensions and settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schematic(String);

/// What a machine with a blank disk boots from.
#[derive(Clone, Debug)]
pub struct TalosIso(PathBuf);

impl TalosIso {
    /// Where schematics are built and served.
    pub const FACTORY: &str = "https://factory.talos.dev";

    /// A release's, which is first downloaded from `<base_url>/<version>/` if need be.
    pub fn of_release(
        cache: &Cache,
        version: TalosVersion,
        base_url: &str,
        progress: Progress,
    ) -> Result<Self> {
        let slot = slot(version.to_string());
        let url = |name: &str| format!("{}/{version}/{name}", base_url.trim_end_matches('/'));
        let entry = cache.ensure(&slot, progress, |build| {
            progress(&format!("downloading the ISO of Talos {version}"));
            let checksums = download::text(&url(CHECKSUMS))?;
            let sha256 = listed(ISO, &checksums, &url(CHECKSUMS))?;
            let (partial, meter) = (Partial::open(cache, &slot)?, Meter::new(progress));
            let file = partial.path().join(ISO);
            download::resumed(&url(ISO), sha256, &file, &|done, total| {
                meter.show(ISO, done, total);
                Ok(())
            })?;
            Ok(fs::rename(file, build.output.join(ISO))?)
        })?;
        Ok(Self(entry.path.join(ISO)))
    }

    /// A schematic's. The factory builds it on demand, and publishes no checksum.
    pub fn of_schematic(
        cache: &Cache,
        version: TalosVersion,
        schematic: &Schematic,
        factory: &str,
        progress: Progress,
    ) -> Result<Self> {
        let entry = cache.ensure(&slot(format!("{version}-{schematic}")), progress, |build| {
            progress(&format!(
                "downloading the ISO of Talos {version} from the Image Factory"
            ));
            let url = format!("{factory}/image/{schematic}/{version}/{ISO}");
            download::unverified(&url, &build.output.join(ISO))?;
            Menu::find(&build.output.join(ISO)).map(drop)
        })?;
        Ok(Self(entry.path.join(ISO)))
    }

    /// The one in a directory of the user's, checked as the other files there are.
    pub fn beside(files: &TalosFiles) -> Result<Self> {
        let iso = files.kernel.with_file_name(ISO);
        checked_in(iso.parent().unwrap_or(&iso), ISO)?;
        Ok(Self(iso))
    }

    /// Makes a copy that boots at once and with these kernel arguments too, as if they had been
    /// typed at its menu. Without them, a release prints nothing on a serial console.
    pub fn copy_with(&self, kernel_args: &str, copy: &Path) -> Result<()> {
        let menu = Menu::find(&self.0)?;
        let edited = menu.with(kernel_args);
        let edited = edited.with_context(|| {
            format!(
                "the boot menu of {} has no room for muster's kernel arguments",
                self.0.display()
            )
        })?;
        let write = || {
            let mut file = File::create(copy)?;
            std::io::copy(&mut File::open(&self.0)?, &mut file)?;
            file.write_all_at(edited.as_bytes(), menu.offset)
        };
        write().with_context(|| format!("cannot write {}", copy.display()))
    }
}

/// GRUB's configuration, and where the ISO has it.
struct Menu {
    offset: u64,
    text: String,
}

impl Menu {
    fn find(iso: &Path) -> Result<Menu> {
        let file = File::open(iso).with_context(|| format!("cannot read {}", iso.display()))?;
        let (mut sector, mut offset) = ([0; SECTOR], 0);
        while file.read_exact_at(&mut sector, offset).is_ok() {
            if sector.starts_with(MENU_START.as_bytes())
                && let Ok(text) = str::from_utf8(&sector)
                && text.contains("menuentry \"Talos ISO\"")
            {
                let text = text.trim_end_matches('\0').to_owned();
                return Ok(Menu { offset, text });
            }
            offset += SECTOR as u64;
        }
        anyhow::bail!(
            "{} is not a Talos ISO that a BIOS can boot: it has no GRUB menu",
            iso.display()
        )
    }

    /// Of the same length, which the ISO's directory holds. The other entries make room.
    fn with(&self, kernel_args: &str) -> Option<String> {
        let command = |name| {
            self.text
                .lines()
                .map(str::trim)
                .find(|it| it.starts_with(name))
        };
        let (linux, initrd) = (command("linux ")?, command("initrd ")?);
        let script = format!("{linux} {kernel_args}\n{initrd}\nboot\n");
        let room = self.text.len().checked_sub(script.len())?;
        Some(script + &"\n".repeat(room))
    }
}

fn slot(name: String) -> Slot {
    Slot {
        section: "guests",
        name: format!("talos-iso-{name}"),
    }
}

impl FromStr for Schematic {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_digit = |it: u8| it.is_ascii_digit() || (b'a'..=b'f').contains(&it);
        ensure!(
            text.len() == 64 && text.bytes().all(is_digit),
            "a schematic's id has 64 hexadecimal digits, as the Image Factory shows it"
        );
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for Schematic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;
    use crate::digest;
    use crate::test_server::{Server, ok, reply};

    fn iso() -> Vec<u8> {
        let entry = |title, more| {
            format!(
                "menuentry \"{title}\" {{\n\tlinux /boot/vmlinuz a=1{more}\n\tinitrd /boot/i\n}}\n"
            )
        };
        let mut bytes = vec![1; SECTOR];
        bytes.extend(
            [
                MENU_START.to_owned(),
                entry("Talos ISO", ""),
                entry("Reset", " wipe"),
            ]
            .concat()
            .bytes(),
        );
        bytes.resize(2 * SECTOR, 0);
        bytes.extend([2; SECTOR]);
        bytes
    }

    #[test]
    fn a_copy_differs_only_in_its_menu() {
        let dir = TempDir::new().unwrap();
        let (original, copy) = (TalosIso(dir.path().join(ISO)), dir.path().join("copy"));
        fs::write(&original.0, iso()).unwrap();
        original.copy_with("b=2", &copy).unwrap();
        let bytes = fs::read(&copy).unwrap();
        let menu = str::from_utf8(&bytes[SECTOR..2 * SECTOR]).unwrap();
        assert_eq!(
            menu.trim_end_matches(['\0', '\n']),
            "linux /boot/vmlinuz a=1 b=2\ninitrd /boot/i\nboot"
        );
        let outline = |bytes: &[u8]| bytes.iter().map(|it| *it.min(&3)).collect::<Vec<_>>();
        assert_eq!(outline(&bytes), outline(&iso()));
        let error = original.copy_with(&"b".repeat(200), &copy).unwrap_err();
        assert!(error.to_string().contains("no room"), "{error}");
    }

    #[test]
    fn a_release_is_checked_by_its_sum_and_a_schematic_by_its_menu() {
        let [good, bad] = ["a", "b"].map(|digit| digit.repeat(64));
        let path = format!("/image/{good}/v1.12.1/{ISO}");
        let server = Server::start(move |request| match request.path.as_str() {
            it if it.ends_with(CHECKSUMS) => {
                ok(format!("{}  {ISO}\n", digest::of_bytes(&iso())).as_bytes())
            }
            it if it == path || it.starts_with("/v1.12.1/") => ok(&iso()),
            it if it.ends_with(ISO) => ok(b"<html>"),
            _ => reply(404, &[], b""),
        });
        let dir = TempDir::new().unwrap();
        let (cache, url) = (Cache::at(dir.path().into()).unwrap(), &server.url);
        let release = |version: &str| TalosIso::of_release(&cache, version.parse()?, url, &|_| ());
        let built = |id: &str| {
            TalosIso::of_schematic(&cache, "1.12.1".parse()?, &id.parse()?, url, &|_| ())
        };
        for found in [release("1.12.1"), built(&good)] {
            assert_eq!(fs::read(found.unwrap().0).unwrap(), iso());
        }
        for (refused, why) in [
            (release("1.12.2"), "SHA-256"),
            (built(&bad), "no GRUB menu"),
            (built("../a"), "64 hexadecimal"),
        ] {
            let error = format!("{:#}", refused.unwrap_err());
            assert!(error.contains(why), "{error}");
        }
    }
}
