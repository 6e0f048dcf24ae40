//! A machine that is no node, and runs one container for the lab.

use std::path::Path;

use anyhow::Result;
use muster_core::Accel;

use super::{Debian, config};
use crate::{guest::GuestOs, vm::Boot};

impl Debian {
    /// The container has the machine's network, and its output goes to the console.
    pub fn prepare_service(
        &self,
        name: &str,
        image: &str,
        command: &str,
        accel: Accel,
        dir: &Path,
    ) -> Result<Boot> {
        let script = format!(
            "exec >/dev/console 2>&1\n\
             ctr image pull --hosts-dir /etc/registries {image} >/dev/null &&\n\
             exec ctr run --rm --net-host {image} {name} {command}\n"
        );
        let files = [
            ("etc/hostname", name),
            (
                "etc/registries/_default/hosts.toml",
                "[host.\"http://registry.lab\"]\n",
            ),
            ("etc/service", &script),
        ];
        let files = files
            .map(|(path, text)| (path.to_owned(), text.to_owned()))
            .into();
        Ok(Boot {
            read_only_disks: vec![self.files.rootfs.clone(), config::write_disk(&files, dir)?],
            ..self.boot(accel)
        })
    }
}
