//! `muster doctor`. It installs and downloads nothing.

use anyhow::{Context, Result};
use muster_images::{Cache, ContainerImages, DebianGuest, TalosFiles, TalosVersion, Tool, system};
use muster_lab::{
    guest::debian,
    host::{admission, resources::Resources},
    lab,
    setup::accel::{PastFailure, kvm_obstacle},
    vm::Qemu,
};

use super::{Exit, Outcome, print, select};

const NOT_YET: &str = "not in the cache; the first run adds it";

pub async fn doctor() -> Outcome {
    let mut healthy = true;
    let mut tell = |topic: &str, state: Result<String>| {
        healthy &= state.is_ok();
        print(match state {
            Ok(state) => format!("ok       {topic:8} {state}\n"),
            Err(problem) => format!("PROBLEM  {topic:8} {problem:#}\n"),
        })
    };
    tell(
        "host",
        system::check_host().map(|()| "Linux on x86-64".to_owned()),
    )?;
    let (qemu, version) = match Qemu::find().await {
        Ok(qemu) => (Some(qemu.clone()), Ok(qemu.version)),
        Err(problem) => (None, Err(problem)),
    };
    tell("QEMU", version)?;
    let cache = Cache::from_env()?;
    tell("cache", Ok(cache.root().display().to_string()))?;
    tell("room", room(&cache))?;

    let guest = DebianGuest::installed(&cache);
    let cached = |is_there: bool, what: String| {
        Ok(if is_there {
            what
        } else {
            format!("{what}: {NOT_YET}")
        })
    };
    tell("guest", cached(guest.is_some(), "debian".to_owned()))?;
    let talos = TalosVersion::DEFAULT;
    tell(
        "Talos",
        Ok(match TalosFiles::installed(&cache, talos) {
            Some(_) => talos.to_string(),
            None => format!("{talos}: not in the cache; `muster fetch talos` adds it"),
        }),
    )?;
    let kubernetes = format!(
        "Kubernetes {}, etcd {}",
        Tool::KubeApiserver.version(),
        Tool::Etcd.version()
    );
    tell(
        "images",
        cached(ContainerImages::installed(&cache).is_some(), kubernetes),
    )?;
    tell(
        "Helm",
        cached(
            Tool::Helm.installed(&cache).is_some(),
            Tool::Helm.version().to_owned(),
        ),
    )?;
    let accelerator = match qemu.zip(guest) {
        Some((qemu, guest)) => kvm_obstacle(
            &cache,
            &qemu,
            async { Ok(debian::probe(&guest)) },
            PastFailure::Retry,
        )
        .await
        .map(|obstacle| match obstacle {
            Some(obstacle) => {
                format!("emulation, which is slower, as KVM does not work: {obstacle}")
            }
            None => "KVM: a guest booted".to_owned(),
        }),
        None => Ok("not known until there is a guest to try KVM with".to_owned()),
    };
    tell("accel", accelerator)?;
    Ok(if healthy {
        Exit::Passed
    } else {
        Exit::Inconclusive
    })
}

fn room(cache: &Cache) -> Result<String> {
    let free = Resources::free(cache.root())?;
    for scenario in select::for_run(&[], false, &[], &[])?.scenarios {
        admission::fits(lab::needs(&scenario), &[], free).with_context(|| scenario.name.clone())?;
    }
    Ok(format!(
        "{} cores, {} MiB of memory and {} MiB of disk are free",
        free.cores,
        free.memory.as_mib(),
        free.disk.as_mib()
    ))
}
