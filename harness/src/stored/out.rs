//! The directory that a run's report and evidence go into. Only an earlier report is replaced.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use muster_lab::cache::{RUNS, inventory::RUN_MARK};
use muster_report::{Report, VIEWS};

pub struct Out {
    pub dir: PathBuf,
    /// Keeps a second run out of the directory.
    _lock: Option<File>,
}

impl Out {
    /// Refuses a directory in which the report would replace a stranger's file.
    pub fn check(dir: &Path) -> Result<()> {
        ensure!(
            dir.is_dir() || !dir.exists(),
            "--out: {} is not a directory",
            dir.display()
        );
        let report = dir.join(Report::FILE);
        if report.symlink_metadata().is_ok() {
            super::report::read(&report)
                .context("--out would overwrite a file that muster did not make")?;
        }
        for view in VIEWS {
            let path = dir.join(view.name);
            ensure!(
                path.symlink_metadata().is_err() || super::report::is_view(&view, &path),
                "--out would overwrite a file that muster did not make: {}",
                path.display()
            );
        }
        Ok(())
    }

    /// The directory must have passed [`Out::check`]. Its old report goes now, so that a run which
    /// fails to start cannot leave a pass behind.
    pub fn replacing(dir: &Path) -> Result<Out> {
        let out = Out::at(dir)?;
        let failed = || format!("cannot write in {}", dir.display());
        // Now, and not after minutes of set-up.
        tempfile::tempfile_in(&out.dir).with_context(failed)?;
        let lock = File::open(&out.dir).with_context(failed)?;
        // Some network file systems lock no directories, and are of use all the same.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another run is writing to {}", dir.display());
        }
        for name in VIEWS
            .map(|view| view.name)
            .into_iter()
            .chain([Report::FILE])
        {
            if let Err(error) = fs::remove_file(out.dir.join(name))
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(error).with_context(failed);
            }
        }
        Ok(Out {
            _lock: Some(lock),
            ..out
        })
    }

    pub fn at(dir: &Path) -> Result<Out> {
        let made = fs::create_dir_all(dir).and_then(|()| path::absolute(dir));
        Ok(Out {
            dir: made.with_context(|| format!("cannot create {}", dir.display()))?,
            _lock: None,
        })
    }

    pub fn in_cache(cache: &Path) -> Result<Out> {
        let moment = jiff::Timestamp::now()
            .strftime("%Y%m%dT%H%M%SZ")
            .to_string();
        let dir = Out::at(&cache.join(RUNS))?.new_dir(&moment)?;
        fs::write(dir.join(RUN_MARK), "")
            .with_context(|| format!("cannot write in {}", dir.display()))?;
        Out::at(&dir)
    }

    /// Makes `name`, or if that is taken `name-2`, and so on.
    pub fn new_dir(&self, name: &str) -> Result<PathBuf> {
        let mut dir = self.dir.join(name);
        for attempt in 2_u64.. {
            match fs::create_dir(&dir) {
                Ok(()) => break,
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    dir = self.dir.join(format!("{name}-{attempt}"))
                }
                Err(error) => {
                    return Err(error).with_context(|| format!("cannot create {}", dir.display()));
                }
            }
        }
        Ok(dir)
    }
}
