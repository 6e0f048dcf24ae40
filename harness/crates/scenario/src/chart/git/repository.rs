//! Asks git about a repository without letting it see that repository's configuration.
//!
//! The configuration can name commands: filters, a file monitor, a way to fetch missing objects.
//! So git gets a repository of muster's making, which borrows only the objects and the refs.

use std::{
    env,
    fs::{self, File},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use muster_core::text;
use tempfile::TempDir;

use crate::chart::bounds::Bounds;

const POINTER_BYTES: usize = 4096;

pub struct Repository(TempDir);

impl Repository {
    /// `top` is a work tree, a linked one or a bare repository.
    pub fn open(top: &Path, bounds: &Bounds) -> Result<Repository> {
        let own = git_dir(&bounds.admit(top)?, bounds)?;
        let shared = match own.join("commondir") {
            pointer if pointer.exists() => bounds.admit(&own.join(line_of(&pointer, bounds)?))?,
            _ => own.clone(),
        };
        ensure!(
            own.join("HEAD").is_file() && shared.join("objects").is_dir(),
            "{} is not the top of a git repository",
            top.display()
        );
        ensure!(
            !shared.join("objects/info/alternates").exists(),
            "the repository borrows objects from another; clone it with --dissociate"
        );
        ensure!(
            !shared.join("reftable").exists(),
            "the repository keeps its refs in a reftable; clone it with --ref-format=files"
        );
        let view = tempfile::tempdir().context("cannot make a temporary directory")?;
        let head = line_of(&own.join("HEAD"), bounds)?;
        fs::write(view.path().join("HEAD"), head + "\n")?;
        for name in ["objects", "refs", "packed-refs", "shallow"] {
            if shared.join(name).exists() {
                let real = bounds.admit(&shared.join(name))?;
                require_plain(&real)?;
                symlink(real, view.path().join(name))?;
            }
        }
        Ok(Repository(view))
    }

    pub fn ask(&self, arguments: &[&std::ffi::OsStr], input: &str) -> Result<Vec<u8>> {
        // From a file, so that neither side can wait on a full pipe.
        let request = self.0.path().join("request");
        fs::write(&request, input)?;
        let output = Command::new("git")
            .args(["--git-dir=.", "--literal-pathspecs", "--no-replace-objects"])
            .args(arguments)
            .env_clear()
            .envs(env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_ALLOW_PROTOCOL", "")])
            .current_dir(&self.0)
            .stdin(fs::File::open(request)?)
            .output()
            .context("cannot start git")?;
        ensure!(
            output.status.success(),
            "git failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(output.stdout)
    }
}

fn git_dir(top: &Path, bounds: &Bounds) -> Result<PathBuf> {
    let dot_git = top.join(".git");
    if dot_git.is_file() {
        let line = line_of(&dot_git, bounds)?;
        let target = line.strip_prefix("gitdir: ");
        return bounds.admit(&top.join(target.context("its .git file names no directory")?));
    }
    bounds.admit(if dot_git.exists() { &dot_git } else { top })
}

fn line_of(file: &Path, bounds: &Bounds) -> Result<String> {
    let real = bounds.admit(file)?;
    ensure!(real.is_file(), "{} is not a file", file.display());
    let bytes = File::open(&real).and_then(|file| text::start_of(file, POINTER_BYTES))?;
    Ok(String::from_utf8_lossy(&bytes).trim_end().to_owned())
}

/// Git would follow a link wherever it leads, and wait on a pipe for ever.
fn require_plain(top: &Path) -> Result<()> {
    let mut pending = vec![top.to_owned()];
    while let Some(path) = pending.pop() {
        // Git's own housekeeping may have just removed it.
        let Ok(metadata) = path.symlink_metadata() else {
            continue;
        };
        if metadata.is_dir() {
            pending.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
        } else {
            ensure!(metadata.is_file(), "{} is not a plain file", path.display());
        }
    }
    Ok(())
}
