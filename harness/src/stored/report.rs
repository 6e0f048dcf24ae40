//! `report.json` on disk, and the files beside it.

use std::{
    fs::{File, Permissions},
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use anyhow::{Context, Result};
use muster_collect::files;
use muster_core::units::Size;
use muster_report::{Report, VIEWS, View};

const SIZE_LIMIT: Size = Size::mib(256);

/// Reads a report, given its file or the `--out` directory that holds it.
pub fn read(path: &Path) -> Result<Report> {
    let file = if path.is_dir() {
        files::within(path, path.join(Report::FILE))?
    } else {
        path.into()
    };
    Report::from_json(
        &files::whole(&file, file.display(), SIZE_LIMIT)?,
        file.display(),
    )
}

/// Writes `report.json` and each of [`VIEWS`] into the directory.
pub fn write(report: &Report, dir: &Path) -> Result<()> {
    let save = |name, text: String| {
        let path = dir.join(name);
        replace(dir, &path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    };
    save(Report::FILE, report.to_json()?)?;
    VIEWS
        .iter()
        .try_for_each(|view| save(view.name, (view.render)(report)))
}

/// Whether muster wrote this file as that view.
pub fn is_view(view: &View, path: &Path) -> bool {
    let mut start = vec![0; view.opening.len()];
    let mut read = || File::open(path)?.read_exact(&mut start);
    path.is_file() && read().is_ok() && start == view.opening.as_bytes()
}

/// Replaces the file in one step, so that a reader or a crash never meets half a report.
fn replace(dir: &Path, path: &Path, content: &[u8]) -> io::Result<()> {
    // A report is for sharing, so the umask decides who reads it, not tempfile's private default.
    let permissions = Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(dir)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use muster_core::{Accel, Guest};

    use super::*;

    #[test]
    fn a_report_replaces_the_one_before_and_leaves_no_other_file() {
        let dir = tempfile::tempdir().unwrap();
        for time_scale in [1.0, 2.0] {
            let report = Report::new(Guest::Debian, Accel::Tcg, time_scale);
            write(&report, dir.path()).unwrap();
            assert_eq!(read(dir.path()).unwrap(), report);
        }
        assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 1 + VIEWS.len());
    }
}
