//! Admits only as many labs as the host can carry, across all muster processes of one cache.
//!
//! A running lab has a scratch directory with a locked claim in it. A directory whose claim is not
//! locked belongs to a run that was killed, and is removed.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{
    lock::{Access, Lock},
    resources::Resources,
};
use crate::progress::Progress;

const CLAIM: &str = "claim.json";
pub const PREFIX: &str = "lab-";

/// A lab's share of the host and its private scratch directory. Dropping it frees both.
pub struct Admission {
    scratch: TempDir,
    _claim: Lock,
}

impl Admission {
    /// Waits for other labs if they are in the way, and refuses a lab that could never fit.
    pub async fn request(labs: &Path, needed: Resources, progress: &Progress) -> Result<Admission> {
        let mut announced = false;
        loop {
            if let Some(admission) = try_admit(labs, needed, Resources::free).await? {
                return Ok(admission);
            }
            if !std::mem::replace(&mut announced, true) {
                progress.say("waiting for another lab: this host has no room for one more; `muster status` lists those that are held");
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    pub fn scratch(&self) -> PathBuf {
        self.scratch.path().to_owned()
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        clear(self.scratch.path());
    }
}

/// The claim goes last, so that the next run finishes the work if this one is killed at it.
fn clear(scratch: &Path) {
    for child in fs::read_dir(scratch).into_iter().flatten().flatten() {
        if child.path().is_dir() {
            drop(fs::remove_dir_all(child.path()));
        } else if child.file_name() != CLAIM {
            drop(fs::remove_file(child.path()));
        }
    }
    drop(fs::remove_dir_all(scratch));
}

/// Removes the scratch directories of runs that were killed. No lab may be starting.
pub fn clear_abandoned(labs: &Path) {
    // Without the directory, there is nothing to clear.
    drop(running_claims(labs));
}

async fn try_admit(
    labs: &Path,
    needed: Resources,
    free: impl Fn(&Path) -> Result<Resources>,
) -> Result<Option<Admission>> {
    fs::create_dir_all(labs).with_context(|| format!("cannot create {}", labs.display()))?;
    let _turn = Lock::take(&labs.join("admission.lock"), Access::Exclusive, || ()).await?;
    let running = running_claims(labs)?;
    if !fits(needed, &running, free(labs)?)? {
        return Ok(None);
    }
    let scratch = (tempfile::Builder::new().prefix(PREFIX))
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in(labs)?;
    let claim = scratch.path().join(CLAIM);
    fs::write(&claim, serde_json::to_vec(&needed)?)?;
    let lock = Lock::take(&claim, Access::Exclusive, || ()).await?;
    Ok(Some(Admission {
        scratch,
        _claim: lock,
    }))
}

fn running_claims(labs: &Path) -> Result<Vec<Resources>> {
    let mut claims = Vec::new();
    for entry in fs::read_dir(labs)? {
        let entry = entry?;
        let claim = entry.path().join(CLAIM);
        if !entry.file_name().to_string_lossy().starts_with(PREFIX) || read_claim(&claim).is_none()
        {
            continue;
        }
        // Errors mean that the lab is removing its own directory at this moment.
        match Lock::try_take(&claim, Access::Exclusive) {
            Ok(Some(_)) => clear(&entry.path()),
            Ok(None) => claims.extend(read_claim(&claim)),
            Err(_) => {}
        }
    }
    Ok(claims)
}

fn read_claim(path: &Path) -> Option<Resources> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Fails if the lab would not fit even alone.
pub fn fits(needed: Resources, running: &[Resources], free: Resources) -> Result<bool> {
    if running.is_empty() {
        ensure!(
            needed.memory <= free.memory,
            "the lab needs {} of memory, and this host has {} free",
            needed.memory,
            free.memory
        );
        ensure!(
            needed.disk <= free.disk,
            "the lab needs {} of disk in the cache, and this host has {} free; \
             `muster clean` frees the cache, and MUSTER_CACHE moves it",
            needed.disk,
            free.disk
        );
        // Too few cores only make a lab slow.
        return Ok(true);
    }
    // Guests touch their memory gradually, so running labs count in full.
    let total =
        |part: fn(&Resources) -> u64| running.iter().chain([&needed]).map(part).sum::<u64>();
    Ok(total(|lab| lab.cores as u64) <= free.cores as u64
        && total(|lab| lab.memory.bytes()) <= free.memory.bytes()
        && total(|lab| lab.disk.bytes()) <= free.disk.bytes())
}

#[cfg(test)]
mod tests {
    use muster_core::units::Size;

    use super::*;

    fn resources(cores: usize, memory: u64, disk: u64) -> Resources {
        Resources {
            cores,
            memory: Size::gib(memory),
            disk: Size::gib(disk),
        }
    }

    #[test]
    fn a_lab_that_can_never_fit_is_refused_with_the_numbers() {
        let refusal = |free| fits(resources(3, 6, 8), &[], free).unwrap_err().to_string();
        assert!(refusal(resources(8, 5, 99)).contains("6GiB of memory, and this host has 5GiB"));
        assert!(refusal(resources(8, 99, 7)).contains("8GiB of disk"));
        assert!(fits(resources(3, 6, 8), &[], resources(1, 6, 8)).unwrap());
    }

    #[test]
    fn a_second_lab_needs_room_in_every_resource() {
        let lab = resources(3, 6, 8);
        assert!(fits(lab, &[lab], resources(6, 12, 16)).unwrap());
        for free in [
            resources(5, 12, 16),
            resources(6, 11, 16),
            resources(6, 12, 15),
        ] {
            assert!(!fits(lab, &[lab], free).unwrap(), "{free:?}");
        }
    }

    #[tokio::test]
    async fn only_living_labs_hold_their_place() {
        let labs = tempfile::tempdir().unwrap();
        let killed = labs.path().join("lab-killed");
        fs::create_dir(&killed).unwrap();
        let lab = resources(2, 1, 1);
        fs::write(killed.join(CLAIM), serde_json::to_vec(&lab).unwrap()).unwrap();
        let admit = || try_admit(labs.path(), lab, |_| Ok(resources(2, 9, 9)));

        let first = admit().await.unwrap();
        assert!(first.is_some() && !killed.exists());
        assert!(admit().await.unwrap().is_none());
        drop(first);
        assert!(admit().await.unwrap().is_some());
    }
}
