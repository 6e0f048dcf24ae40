//! Gets each pinned package.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::apt::Apt;
use super::pin::Pin;
use crate::digest;

pub fn all(pins: &[Pin], scratch: &Path) -> Result<Vec<PathBuf>> {
    let apt = Apt::update(scratch.join("apt"))?;
    pins.iter()
        .map(|pin| {
            let file = scratch.join(format!("{}.deb", pin.name));
            apt.download(pin, &file)?;
            digest::verify(&file, &pin.sha256)?;
            Ok(file)
        })
        .collect()
}
