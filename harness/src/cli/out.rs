//! The folder that a run's report and evidence go into. Only an earlier report is replaced.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    cache::{RUNS, inventory::RUN_MARK},
    report::{Report, VIEWS},
};

pub struct Out {
    pub folder: PathBuf,
    /// Keeps a second run out of the folder.
    _lock: Option<File>,
}

impl Out {
    /// Refuses a folder in which the report would replace a stranger's file.
    pub fn check(folder: &Path) -> Result<()> {
        ensure!(
            folder.is_dir() || !folder.exists(),
            "--out: {} is not a folder",
            folder.display()
        );
        let report = folder.join(Report::FILE);
        if report.symlink_metadata().is_ok() {
            Report::read(&report)
                .context("--out would overwrite a file that muster did not make")?;
        }
        for view in VIEWS {
            let path = folder.join(view.name);
            ensure!(
                path.symlink_metadata().is_err() || view.is_at(&path),
                "--out would overwrite a file that muster did not make: {}",
                path.display()
            );
        }
        Ok(())
    }

    /// The folder must have passed [`Out::check`]. Its old report goes now, so that a run which
    /// fails to start cannot leave a pass behind.
    pub fn replacing(folder: &Path) -> Result<Out> {
        let out = Out::at(folder)?;
        let failed = || format!("cannot write in {}", folder.display());
        // Now, and not after minutes of set-up.
        tempfile::tempfile_in(&out.folder).with_context(failed)?;
        let lock = File::open(&out.folder).with_context(failed)?;
        // Some network file systems lock no folders, and are of use all the same.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another run is writing to {}", folder.display());
        }
        for name in VIEWS
            .map(|view| view.name)
            .into_iter()
            .chain([Report::FILE])
        {
            if let Err(error) = fs::remove_file(out.folder.join(name))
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

    pub fn at(folder: &Path) -> Result<Out> {
        let made = fs::create_dir_all(folder).and_then(|()| path::absolute(folder));
        Ok(Out {
            folder: made.with_context(|| format!("cannot create {}", folder.display()))?,
            _lock: None,
        })
    }

    pub fn in_cache(cache: &Path) -> Result<Out> {
        let moment = jiff::Timestamp::now()
            .strftime("%Y%m%dT%H%M%SZ")
            .to_string();
        let folder = Out::at(&cache.join(RUNS))?.new_folder(&moment)?;
        fs::write(folder.join(RUN_MARK), "")
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        Out::at(&folder)
    }

    /// Makes `name`, or if that is taken `name-2`, and so on.
    pub fn new_folder(&self, name: &str) -> Result<PathBuf> {
        let mut folder = self.folder.join(name);
        for attempt in 2_u64.. {
            match fs::create_dir(&folder) {
                Ok(()) => break,
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    folder = self.folder.join(format!("{name}-{attempt}"))
                }
                Err(error) => {
                    return Err(error)
                        .with_context(|| format!("cannot create {}", folder.display()));
                }
            }
        }
        Ok(folder)
    }

    pub fn write(&self, report: &Report) -> Result<()> {
        report.write_with_views(&self.folder)
    }
}
