//! Copies a guest's log to its evidence file as it arrives, less its secrets, and hands over each line.

use std::{fs::File, io::Write, path::Path, time::Duration};

use anyhow::{Context, Result};
use muster_core::redact::Redactor;
use tokio::io::{AsyncRead, AsyncReadExt};

/// A guest that floods its log can fill neither the disk nor the memory of the host.
const FILE_LIMIT: u64 = 64 << 20;
const SAVED_LINE_LIMIT: usize = 64 << 10;
const LINE_LIMIT: usize = 4096;

/// A serial port delivers byte by byte; resting between reads turns that into batches.
const REST: Duration = Duration::from_millis(20);

/// Appends, so that the logs of earlier boots stay. Ends when the guest's end closes.
pub async fn copy(
    mut log: impl AsyncRead + Unpin,
    path: &Path,
    redactor: &Redactor,
    mut on_line: impl FnMut(&str),
) -> Result<()> {
    let failed = || format!("cannot write {}", path.display());
    let mut file = File::options()
        .append(true)
        .create(true)
        .open(path)
        .with_context(failed)?;
    let (mut buffer, mut line, mut lines) = (vec![0; 64 << 10], Vec::new(), redactor.lines());
    loop {
        let count = log.read(&mut buffer).await?;
        let arrived = match count {
            0 if line.is_empty() => return Ok(()),
            0 => b"\n",
            _ => &buffer[..count],
        };
        // Whole lines only, as a secret may straddle two reads.
        let mut whole = String::new();
        for piece in arrived.split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(&piece[..piece.len().min(SAVED_LINE_LIMIT - line.len())]);
            if piece.ends_with(b"\n") {
                let text = lines.next(String::from_utf8_lossy(&line).trim_end());
                on_line(&text[..text.floor_char_boundary(LINE_LIMIT)]);
                whole.extend([&text, "\n"]);
                line.clear();
            }
        }
        // Asked each time, as several streams may feed one file.
        let room = FILE_LIMIT.saturating_sub(file.metadata()?.len()) as usize;
        (file.write_all(&whole.as_bytes()[..whole.len().min(room)])).with_context(failed)?;
        tokio::time::sleep(REST).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn lines_are_joined_across_reads_cut_when_endless_and_lose_their_secrets() {
        let dir = tempfile::tempdir().unwrap();
        let (path, redactor) = (dir.path().join("console.log"), Redactor::new().unwrap());
        let endless = "x".repeat(3 * SAVED_LINE_LIMIT);
        let rest = format!("89abcdef\r\n{endless}\nlast");
        let mut lines = Vec::new();
        let log = AsyncReadExt::chain(&b"abcdef.01234567"[..], rest.as_bytes());
        let hear = |line: &str| lines.push(line.to_owned());
        copy(log, &path, &redactor, hear).await.unwrap();
        let first = redactor.hide(b"abcdef.0123456789abcdef");
        assert_eq!(lines, [&first, &endless[..LINE_LIMIT], "last"]);
        let saved = format!("{first}\n{}\nlast\n", &endless[..SAVED_LINE_LIMIT]);
        assert_eq!(std::fs::read_to_string(path).unwrap(), saved);
    }

    #[tokio::test]
    async fn a_full_file_grows_no_more_and_its_lines_are_still_heard() {
        let (file, mut heard) = (tempfile::NamedTempFile::new().unwrap(), 0);
        file.as_file().set_len(FILE_LIMIT - 10).unwrap();
        let (flood, redactor) = ("flood\n".repeat(30_000), Redactor::new().unwrap());
        let copied = copy(flood.as_bytes(), file.path(), &redactor, |_| heard += 1);
        copied.await.unwrap();
        let length = file.as_file().metadata().unwrap().len();
        assert_eq!((length, heard), (FILE_LIMIT, 30_000));
    }
}
