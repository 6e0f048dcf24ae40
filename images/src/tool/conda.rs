//! Fetches tools from conda-forge, through the host's own conda client.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::package::Package;
use crate::cache::Build;
use crate::command;

pub fn find_client() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"]
        .into_iter()
        .find_map(command::find)
}

pub fn install(client: &Path, package: Package, build: &Build) -> Result<()> {
    command::output(
        Command::new(client)
            // Paths are relative, as the client splits a variable at commas and reads it as YAML.
            .current_dir(&build.scratch)
            .args(["create", "-y", "-q", "-p", "./env"])
            .args(["--override-channels", "-c", "conda-forge", "--no-deps"])
            .arg(format!("{}=={}", package.conda_name(), package.version))
            // The client's own directories may belong to root, and should not grow on our account.
            .env("CONDA_PKGS_DIRS", "./packages")
            .env("MAMBA_ROOT_PREFIX", "./root")
            .env("CONDA_REGISTER_ENVS", "false"),
        command::LENGTHY,
    )?;
    for tool in package.tools() {
        let binary = build.output.join(tool.name());
        // A copy, as the client may have linked to its package cache.
        fs::copy(build.scratch.join("env/bin").join(tool.name()), &binary)
            .with_context(|| format!("cannot copy {} out of {package}", tool.name()))?;
        fs::set_permissions(binary, Permissions::from_mode(0o755))?;
    }
    Ok(())
}
