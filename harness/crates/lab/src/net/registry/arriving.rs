//! Serves a blob while it is being downloaded, so that a slow one does not time a guest out.
//!
//! The downloader may be another process, so this follows its file on disk. That file is unverified
//! and may start over, so the last byte is held back until all that was sent has proved right.

use std::{
    io::{self, SeekFrom},
    path::{Path, PathBuf},
    time::Duration,
};

use bytes::Bytes;
use futures::stream;
use muster_images::registry::{Content, Digest};
use sha2::{Digest as _, Sha256};
use tokio::{
    fs::{self, File},
    io::{AsyncReadExt, AsyncSeekExt},
    time::{Instant, timeout},
};

use super::{
    jobs::Job,
    response::{self, READ_CHUNK, Refusal, Reply},
};

const POLL: Duration = Duration::from_millis(20);
/// containerd gives up on headers after 30 s, and on a silent body only after minutes.
const MAX_HEADER_DELAY: Duration = Duration::from_secs(20);

/// The file in which a blob is about to grow.
pub struct Arriving {
    file: PathBuf,
    /// Its length beforehand, which may be the work of a download that is long dead.
    left_over: u64,
}

struct Follower {
    job: Job<Content>,
    file: PathBuf,
    sent: u64,
    hasher: Sha256,
}

impl Arriving {
    pub async fn at(file: PathBuf) -> Self {
        let left_over = length(&file).await;
        Self { file, left_over }
    }

    /// Waits for `job` to end or the file to grow, so that an early failure gets its own status.
    ///
    /// `range` applies only to a finished blob: a part of any other could not be verified.
    pub async fn serve(
        self,
        digest: &Digest,
        mut job: Job<Content>,
        range: Option<&str>,
    ) -> Result<Reply, Refusal> {
        let began = Instant::now();
        loop {
            if let Ok(content) = timeout(POLL, job.finished()).await {
                return response::blob(digest, File::open(content?.path).await?, range).await;
            }
            if length(&self.file).await != self.left_over || began.elapsed() > MAX_HEADER_DELAY {
                break;
            }
        }
        let follower = Follower {
            job,
            file: self.file,
            sent: 0,
            hasher: Sha256::new(),
        };
        let chunks = stream::try_unfold(Some(follower), |follower| async {
            match follower {
                Some(follower) => follower.next().await.map(Some),
                None => Ok(None),
            }
        });
        response::arriving_blob(digest, chunks)
    }
}

impl Follower {
    /// The next chunk, and the follower again unless that was the last.
    async fn next(mut self) -> io::Result<(Bytes, Option<Self>)> {
        loop {
            let mut chunk = match self.job.outcome() {
                None => read(&self.file, self.sent).await.unwrap_or_default(),
                Some(Err(_)) => return Err(io::Error::other("the download failed")),
                Some(Ok(content)) => {
                    let chunk = read(&content.path, self.sent).await?;
                    if chunk.len() < READ_CHUNK {
                        return Ok((self.last(chunk, &content.digest)?, None));
                    }
                    chunk
                }
            };
            // Any byte may turn out to be the last.
            chunk.pop();
            if !chunk.is_empty() {
                self.hasher.update(&chunk);
                self.sent += chunk.len() as u64;
                return Ok((chunk.into(), Some(self)));
            }
            let _ = timeout(POLL, self.job.finished()).await;
        }
    }

    fn last(self, chunk: Vec<u8>, digest: &Digest) -> io::Result<Bytes> {
        if format!("{:x}", self.hasher.chain_update(&chunk).finalize()) != digest.hex() {
            return Err(io::Error::other("what was sent has since been discarded"));
        }
        Ok(chunk.into())
    }
}

async fn length(file: &Path) -> u64 {
    fs::metadata(file).await.map_or(0, |file| file.len())
}

/// Opens the file each time, as the downloader may have replaced it.
async fn read(file: &Path, from: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(file).await?;
    file.seek(SeekFrom::Start(from)).await?;
    let mut chunk = Vec::with_capacity(READ_CHUNK);
    file.take(READ_CHUNK as u64).read_to_end(&mut chunk).await?;
    Ok(chunk)
}
