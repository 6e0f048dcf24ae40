//! Turns the archive of a node's `/var/log/pods` into the text that `debian` gives for it.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read},
};

use anyhow::Result;
use flate2::read::GzDecoder;

const LINES_PER_LOG: usize = 200;
const UNPACKED_LIMIT: u64 = 64 << 20;

/// The end of each log, under its path.
pub fn tails(archive: impl Read) -> Result<String> {
    let mut archive = tar::Archive::new(GzDecoder::new(archive).take(UNPACKED_LIMIT));
    let mut text = String::new();
    for entry in archive.entries()? {
        let entry = entry?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        text += &format!("==> /var/log/pods/{} <==\n", entry.path()?.display());
        let mut tail = VecDeque::new();
        for line in BufReader::new(entry).split(b'\n') {
            tail.push_back(line?);
            if tail.len() > LINES_PER_LOG {
                tail.pop_front();
            }
        }
        text.extend(tail.iter().map(|it| String::from_utf8_lossy(it) + "\n"));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use flate2::write::GzEncoder;

    use super::*;

    #[test]
    fn each_log_gives_its_last_lines() {
        let log: String = (1..=300).map(|n| format!("{n}\n")).collect();
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Default::default()));
        let mut header = tar::Header::new_gnu();
        header.set_size(log.len() as u64);
        (archive.append_data(&mut header, "a/b/0.log", log.as_bytes())).unwrap();
        let text = tails(&archive.into_inner().unwrap().finish().unwrap()[..]).unwrap();
        assert!(text.starts_with("==> /var/log/pods/a/b/0.log <==\n101\n"));
        assert!(text.ends_with("\n300\n"));
    }
}
