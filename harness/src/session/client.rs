//! Finds the labs that are held, and calls them.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use muster_core::{Error, unknown_word};
use muster_lab::{host::admission::PREFIX, lab::DIR};
use tokio::{
    io::BufReader,
    net::unix::{OwnedReadHalf, OwnedWriteHalf},
    time::{sleep, timeout},
};

use super::{Reply, Request, Status, socket, wire};

/// For what a lab does at once, unless its process has been stopped.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

pub struct HeldLab {
    pub id: String,
    scratch: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum NoSuchLab {
    #[error("no lab is held; `muster up` or `muster run --keep` holds one")]
    None,
    #[error("{0}")]
    Unknown(String),
    #[error("several labs are held; choose one with --lab: {}", .0.join(", "))]
    Several(Vec<String>),
}

impl NoSuchLab {
    pub fn into_error(self) -> Error {
        match self {
            NoSuchLab::None => Error::inconclusive(self),
            NoSuchLab::Unknown(_) | NoSuchLab::Several(_) => Error::bad_input(self),
        }
    }
}

pub struct Replies(BufReader<OwnedReadHalf>);

pub(super) fn id_of(scratch: &Path) -> Option<String> {
    Some(
        scratch
            .file_name()?
            .to_str()?
            .strip_prefix(PREFIX)?
            .to_owned(),
    )
}

impl HeldLab {
    pub async fn all(cache: &Path) -> Vec<HeldLab> {
        let mut all = Vec::new();
        for entry in fs::read_dir(cache.join(DIR))
            .into_iter()
            .flatten()
            .flatten()
        {
            let scratch = entry.path();
            // Nobody listens in a lab that is still being run, or whose run was killed.
            if let Some(id) = id_of(&scratch)
                && socket::connect(&scratch).await.is_ok()
            {
                all.push(HeldLab { id, scratch });
            }
        }
        all.sort_by(|a, b| a.id.cmp(&b.id));
        all
    }

    /// The one with this id, or else the only one.
    pub async fn find(cache: &Path, id: Option<&str>) -> Result<HeldLab, NoSuchLab> {
        let mut all = HeldLab::all(cache).await;
        let ids: Vec<_> = all.iter().map(|lab| lab.id.clone()).collect();
        all.retain(|lab| id.is_none_or(|id| id == lab.id));
        match (all.pop(), id) {
            (Some(only), _) if all.is_empty() => Ok(only),
            (Some(_), _) => Err(NoSuchLab::Several(ids)),
            (None, Some(id)) if !ids.is_empty() => {
                Err(NoSuchLab::Unknown(unknown_word("lab", id, &ids)))
            }
            (None, _) => Err(NoSuchLab::None),
        }
    }

    /// The lab takes the end of the second half for the caller's, and gives up a wait.
    pub async fn call(&self, request: Request) -> Result<(Replies, OwnedWriteHalf)> {
        let stream = socket::connect(&self.scratch).await;
        let (from, mut to) = stream.context("the lab has shut down")?.into_split();
        wire::send(&mut to, &request).await?;
        Ok((Replies(BufReader::new(from)), to))
    }

    pub async fn status(&self) -> Result<Status> {
        let (mut replies, _line) = self.call(Request::Status).await?;
        let reply = timeout(ANSWER_LIMIT, replies.next()).await;
        match reply.with_context(|| format!("lab {} does not answer", self.id))?? {
            Reply::Status(status) => Ok(*status),
            _ => bail!("lab {} is held by another version of muster", self.id),
        }
    }

    pub async fn is_held(&self) -> bool {
        socket::connect(&self.scratch).await.is_ok()
    }

    /// Returns once its VMs and its scratch directory are gone.
    pub async fn shut_down(&self) -> Result<()> {
        let _call = self.call(Request::Down).await?;
        let gone = async {
            while self.scratch.exists() {
                sleep(Duration::from_millis(50)).await;
            }
        };
        (timeout(ANSWER_LIMIT, gone).await)
            .with_context(|| format!("lab {} is still there", self.id))
    }
}

impl Replies {
    pub async fn next(&mut self) -> Result<Reply> {
        wire::receive(&mut self.0).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_lab_that_listens_is_found_and_of_two_one_must_be_named() {
        let cache = tempfile::tempdir().unwrap();
        let hold = |id| {
            let scratch = cache.path().join(format!("{DIR}/{PREFIX}{id}"));
            fs::create_dir_all(&scratch).unwrap();
            socket::listen(&scratch).unwrap()
        };
        let find = async |id| match HeldLab::find(cache.path(), id).await {
            Ok(lab) => lab.id,
            Err(error) => error.to_string(),
        };
        drop(hold("killed"));
        assert!(find(None).await.starts_with("no lab is held"));
        let _first = hold("one");
        assert_eq!(find(None).await, "one");
        let _second = hold("two");
        assert!(find(None).await.ends_with("--lab: one, two"));
        assert_eq!(find(Some("two")).await, "two");
        assert!(find(Some("too")).await.contains("did you mean `two`"));
    }
}
