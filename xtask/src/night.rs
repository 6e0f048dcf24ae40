//! One job of the nightly run.

use std::{
    ffi::OsString,
    path::{self, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use muster_images::TalosVersion;

pub struct NightlyJob {
    talos: TalosVersion,
    shard: u8,
    shards: u8,
    out: PathBuf,
    for_nextest: Vec<OsString>,
}

impl NightlyJob {
    pub fn parse(arguments: &[OsString]) -> Result<NightlyJob> {
        let [talos, shard, out, for_nextest @ ..] = arguments else {
            bail!("nightly takes a Talos version, a shard and a directory, as in `1.12 1/3 out`");
        };
        let shard = shard.to_string_lossy();
        let numbers = shard.split_once('/');
        let numbers = numbers.and_then(|(m, n)| Some((m.parse().ok()?, n.parse().ok()?)));
        let (shard, shards) = numbers
            .filter(|(shard, shards)| (1..=*shards).contains(shard))
            .with_context(|| format!("{shard:?} is not a shard such as 1/3"))?;
        // Each test starts in its own package's directory, where a relative path means another.
        let out = path::absolute(out).context("cannot resolve the directory")?;
        ensure!(out.to_str().is_some(), "the directory's name is not UTF-8");
        Ok(NightlyJob {
            talos: talos.to_string_lossy().parse()?,
            shard,
            shards,
            out,
            for_nextest: for_nextest.to_vec(),
        })
    }

    /// Turns `nextest run` to this job.
    pub fn select(&self, nextest: &mut Command) {
        // By hash, a scenario stays in its shard as others come and go, and can be compared there.
        let partition = format!("hash:{}/{}", self.shard, self.shards);
        nextest
            .args(["--test", "nightly", "--partition", &partition])
            .args(&self.for_nextest)
            .env("MUSTER_NIGHTLY_TALOS", self.talos.to_string())
            .env("MUSTER_NIGHTLY_OUT", &self.out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<NightlyJob> {
        NightlyJob::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_job_is_one_stable_shard_of_one_version() {
        let mut nextest = Command::new("nextest");
        parse("1.10 2/3 out vip").unwrap().select(&mut nextest);
        assert_eq!(
            nextest.get_args().collect::<Vec<_>>(),
            ["--test", "nightly", "--partition", "hash:2/3", "vip"]
        );
        let values: Vec<_> = nextest.get_envs().filter_map(|(_, value)| value).collect();
        let out = path::absolute("out").unwrap();
        assert_eq!(values, [out.as_os_str(), "v1.10.9".as_ref()]);
        for line in [
            "1.10 1/3",
            "1.10 0/3 o",
            "1.10 4/3 o",
            "1.10 1 o",
            "2.0 1/1 o",
        ] {
            assert!(parse(line).is_err(), "{line}");
        }
    }

    #[test]
    fn the_workflow_has_every_pinned_version_and_every_shard() {
        let path = crate::root().join(".github/workflows/nightly.yml");
        let workflow = std::fs::read_to_string(path).unwrap();
        let value = |key| {
            workflow
                .lines()
                .find_map(|it| it.trim().strip_prefix(key))
                .unwrap()
        };
        let versions = TalosVersion::PINNED.map(|it| format!("1.{}", it.minor()));
        assert_eq!(value("talos: "), format!("{versions:?}"));
        let shards: u8 = value("SHARD: ${{ matrix.shard }}/").parse().unwrap();
        assert_eq!(
            value("shard: "),
            format!("{:?}", (1..=shards).collect::<Vec<_>>())
        );
    }
}
