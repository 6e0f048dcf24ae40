//! What QEMU's monitor and the guest agent send: a JSON message to a line.

use std::{future::ready, io};

use bytes::Bytes;
use futures::TryStreamExt;
use tokio::io::AsyncRead;
use tokio_util::{
    codec::{FramedRead, LinesCodec},
    io::StreamReader,
};

/// The agent's longest answer has two outputs of 16MiB, in base64.
const LONGEST: usize = 48 << 20;

/// Passes on the lines that are `wanted`. An endless one, which a guest can send, is an error.
pub fn filter_lines(
    from: impl AsyncRead + Unpin,
    wanted: fn(&str) -> bool,
) -> impl AsyncRead + Unpin {
    let lines = FramedRead::new(from, LinesCodec::new_with_max_length(LONGEST));
    let lines = lines.map_err(io::Error::other);
    let kept = lines.try_filter(move |line| ready(wanted(line)));
    StreamReader::new(kept.map_ok(|line| Bytes::from(line + "\n")))
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, repeat};

    use super::*;

    #[tokio::test]
    async fn a_line_without_end_is_given_up() {
        let mut flood = repeat(b'x').take(4 * LONGEST as u64);
        let read = filter_lines(&mut flood, |_| true).read(&mut [0]).await;
        assert!(read.is_err() && flood.limit() > 0);
    }
}
