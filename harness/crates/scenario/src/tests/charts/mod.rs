//! Scenarios that name charts.

mod dirs;
mod git;
mod published;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use tempfile::TempDir;

use super::{meaning, refusals::check};
use crate::{Chart, Scenario, Schedule, Shape};

const OWN: &str = "tenant: {chart: charts/solo, kubeconfig: {secret: a, key: b}, token: {secret: c, key: d}, apiServer: {selector: {e: f}}}";

/// A scenario's directory, `here`, and room beside it.
struct Desk(TempDir);

impl Desk {
    fn new() -> Desk {
        Desk(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn link(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// The files of the chart that a `helm` step with these keys gets, or the refusal.
    fn load(&self, keys: &str, allowed: &[&str]) -> String {
        let text = format!("name: a\nsteps:\n- helm: {{{keys}, release: r}}");
        self.write("here/a.yaml", &text);
        let allowed: Vec<_> = allowed.iter().map(|name| self.path(name)).collect();
        match Scenario::load_allowing(&self.path("here/a.yaml"), &allowed) {
            Ok(cells) => files(cells[0].charts().next().unwrap()),
            Err(error) => error.to_string(),
        }
    }

    #[track_caller]
    fn refuses(&self, keys: &str, message: &str) {
        let said = self.load(keys, &[]);
        assert!(
            said.contains("a.yaml:3:") && said.contains(message),
            "{said}"
        );
    }
}

fn files(chart: &Chart) -> String {
    let Chart::Own { contents, .. } = chart else {
        panic!("{chart}")
    };
    let line = |(path, bytes): (&Path, _)| {
        format!("{}={}", path.display(), String::from_utf8_lossy(bytes))
    };
    contents
        .files()
        .into_iter()
        .map(line)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn an_own_tenant_is_printed_with_its_defaults() {
    let scenario = meaning(&format!(
        "name: a\n{OWN}\nsteps: [helm: {{chart: charts/authority}}]"
    ));
    let printed = scenario.to_yaml();
    for line in [
        "  release: tenant\n  namespace: default\n",
        "  apiServer: {selector: {e: f}, port: 6443, service: tenant}\n",
        "  - helm: {chart: \"charts/authority\", values: {}, wait: watcher,",
    ] {
        assert!(printed.contains(line), "{printed}");
    }
    assert_eq!(meaning(&printed), scenario);
}

#[test]
fn cozystacks_chart_has_its_settings_a_pool_and_a_scaler() {
    let scenario = meaning(
        "name: a\ntenant: {stack: cozystack, chart: charts/solo}\nsteps: [restart: scaler, expect: {pool: {ready: 1}, within: 1s}]",
    );
    let printed = scenario.to_yaml();
    assert!(
        printed.contains("  wait: hookOnly\n  timeout: 20m\n"),
        "{printed}"
    );
    assert_eq!(scenario.tenant_layout().release.namespace, "tenant-root");
    assert_eq!(meaning(&printed), scenario);
}

#[test]
fn a_search_counts_machines_in_the_releases_namespace() {
    let lab = meaning("name: a\ntenant: {stack: cozystack, chart: charts/solo}\nsteps: [wait: 1s]");
    let shape = Shape::of(&lab, Duration::from_secs(60)).unwrap();
    let printed = shape.scenario("a", &Schedule::default()).unwrap().to_yaml();
    let check = printed.lines().find(|it| it.contains("kind: Machine"));
    assert!(
        check.unwrap().contains("namespace: tenant-root"),
        "{printed}"
    );
}

#[test]
#[rustfmt::skip]
fn a_helm_step_says_whose_release_it_means() {
    let helm = |keys: &str| format!("from: management\nsteps:\n- helm: {{{keys}}}");
    let solo = |keys: &str| helm(&format!("chart: charts/solo, {keys}"));
    check(&[
        (&helm("chart: charts/solo"), "4:17:", "needs a `release` of its own"),
        (&helm("release: a"), "4:19:", "needs its `chart`"),
        (&helm("namespace: a"), "4:21:", "`namespace` does not go with the tenant's"),
        (&helm("git: {repository: a, ref: b}"), "4:15:", "names no `chart`"),
        (&helm("chart: built-in, release: a"), "4:17:", "needs `cluster: management`"),
        (&helm("chart: built-in, release: a, cluster: management, values: {tokn: 1}"), "4:", "`token`?"),
        (&helm("chart: 'oci://a/b', release: a"), "4:17:", "needs its exact `version`"),
        (&solo("release: tenant, cluster: management"), "4:39:", "the tenant's release"),
        (&solo("release: --post-renderer"), "4:39:", "does not fit"),
        (&solo("release: a, namespace: 'a b'"), "4:53:", "does not fit"),
        (&solo("release: a, values: [1]"), "4:50:", "takes keys and values"),
        (&solo("release: a, values: {a: ['${lab.adress}']}"), "4:50:", "mean `address`?"),
        (&solo("release: a, values: {a: '${lab.address'}"), "4:50:", "closing"),
        (&solo("release: a, cluster: tenant"), "4:3:", "put `start: tenant`"),
        (&(solo("release: a, cluster: management") + "\n- start: workers"), "5:3:", "put `start: tenant`"),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_own_tenant_is_described_in_full_and_has_no_pool() {
    let changed = |old, new| OWN.replace(old, new) + "\nsteps: []";
    let with = |steps| format!("{OWN}\nsteps:\n{steps}");
    check(&[
        ("tenant: {namespace: a}\nsteps: []", "2:21:", "does not go with the built-in tenant"),
        (&changed("token: {secret: c, key: d}, ", ""), "2:17:", "needs `token`"),
        (&changed("key: d", "idKey: d"), "2:70:", "either `key`"),
        (&changed("secret: a", "secret: ../a"), "2:51:", "cannot be a Secret's name"),
        (&changed("{e: f}", "{}"), "2:", "needs a label"),
        (&changed("{e: f}", "{e: 'f,g'}"), "2:", "cannot be a label's value"),
        (&changed("{e: f}", "{e: f}, port: 0"), "2:", "from 1 to 65535"),
        (&with("- expect: {pool: {ready: 1}, within: 1s}"), "4:3:", "only the built-in tenant"),
        (&with("- helm: {values: {workers: {replicas: 1}}}\n- expect: {reach: ready, within: 1s}"), "5:3:", "put `start: workers`"),
    ]);
}
