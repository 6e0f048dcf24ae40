//! Reads a node's logs from the evidence, as they grow.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    os::unix::fs::MetadataExt,
    path::PathBuf,
};

use anyhow::{Context, Result};
use muster_core::printable_lines;

pub struct Tail {
    path: PathBuf,
    inode: u64,
    shown: u64,
}

impl Tail {
    pub fn of(path: PathBuf) -> Tail {
        Tail {
            path,
            inode: 0,
            shown: 0,
        }
    }

    /// Shows each whole line that is new. A machine that was replaced starts a new file.
    pub fn catch_up(&mut self, mut show: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let file = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            file => file.with_context(|| format!("cannot read {}", self.path.display()))?,
        };
        let inode = file.metadata()?.ino();
        if std::mem::replace(&mut self.inode, inode) != inode {
            self.shown = 0;
        }
        let (mut file, mut line) = (BufReader::new(file), Vec::new());
        file.seek(SeekFrom::Start(self.shown))?;
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.shown += line.len() as u64;
            show(printable_lines(&String::from_utf8_lossy(&line)).trim_end())?;
            line.clear();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn each_whole_line_is_shown_once_and_a_new_machine_starts_over() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("console.log");
        let mut tail = Tail::of(path.clone());
        let mut news = || {
            let mut lines = Vec::new();
            let keep = |line: &str| {
                lines.push(line.to_owned());
                Ok(())
            };
            tail.catch_up(keep).unwrap();
            lines.join("|")
        };
        assert_eq!(news(), "");
        fs::write(&path, "\x1b[2Jone\ntw").unwrap();
        assert_eq!(news(), "one");
        fs::write(&path, "\x1b[2Jone\ntwo\nthree\n").unwrap();
        assert_eq!(news(), "two|three");
        fs::rename(&path, dir.path().join("replaced")).unwrap();
        fs::write(&path, "::again\n").unwrap();
        assert_eq!(news(), ": :again");
    }
}
