//! Copies a guest's log to its evidence file as it arrives, and hands over each line.

use std::{fs::File, io::Write, path::Path, time::Duration};

use anyhow::{Context, Result};
use tokio::io::{AsyncRead, AsyncReadExt};

/// A guest that floods its log can fill neither the disk nor the memory of the host.
const FILE_LIMIT: u64 = 64 << 20;
const LINE_LIMIT: usize = 4096;

/// A serial port delivers byte by byte; resting between reads turns that into batches.
const REST: Duration = Duration::from_millis(20);

/// Appends, so that the logs of earlier boots stay. Ends when the guest's end closes.
pub async fn copy(
    mut log: impl AsyncRead + Unpin,
    path: &Path,
    on_line: impl Fn(&str),
) -> Result<()> {
    let failed = || format!("cannot write {}", path.display());
    let mut file = File::options()
        .append(true)
        .create(true)
        .open(path)
        .with_context(failed)?;
    let mut buffer = vec![0; 64 << 10];
    let mut line = Vec::new();
    loop {
        let count = log.read(&mut buffer).await?;
        if count == 0 {
            return Ok(());
        }
        // Asked each time, as several streams may feed one file.
        let kept = count.min(FILE_LIMIT.saturating_sub(file.metadata()?.len()) as usize);
        file.write_all(&buffer[..kept]).with_context(failed)?;
        for piece in buffer[..count].split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(&piece[..piece.len().min(LINE_LIMIT - line.len())]);
            if piece.ends_with(b"\n") {
                on_line(String::from_utf8_lossy(&line).trim_end());
                line.clear();
            }
        }
        tokio::time::sleep(REST).await;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[tokio::test]
    async fn lines_are_joined_across_reads_and_cut_when_endless() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("console.log");
        let endless = "x".repeat(3 * LINE_LIMIT);
        let rest = format!("st\r\n{endless}\nlast\n");
        let lines = RefCell::new(Vec::new());
        let log = AsyncReadExt::chain(&b"fir"[..], rest.as_bytes());
        copy(log, &path, |line| lines.borrow_mut().push(line.to_owned()))
            .await
            .unwrap();
        assert_eq!(*lines.borrow(), ["first", &endless[..LINE_LIMIT], "last"]);
        assert_eq!(std::fs::read_to_string(path).unwrap(), format!("fir{rest}"));
    }
}
