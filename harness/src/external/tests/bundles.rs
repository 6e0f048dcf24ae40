//! Archives, directories, and files that hold no log.

use std::{
    fs,
    io::{Cursor, Write},
    path::Path,
};

use flate2::{Compression, write::GzEncoder};
use muster_collect::external::{WorkerConfig, attachments::Kind};
use serde_json::json;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{Sources, diagnose};

const SWAP: &[u8] = b"failed to run Kubelet: running with swap on is not supported\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut packer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        packer
            .start_file(*path, SimpleFileOptions::default())
            .unwrap();
        packer.write_all(bytes).unwrap();
    }
    packer.finish().unwrap().into_inner()
}

fn tgz(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut packer = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        packer.append_data(&mut header, path, *bytes).unwrap();
    }
    gzip(&packer.into_inner().unwrap())
}

/// What it is and its findings, or why it is refused.
async fn read_path(path: &Path) -> Result<(Kind, String), String> {
    let found = diagnose(&[path.to_owned()], Sources::default()).await;
    let found = found.map_err(|error| format!("{error:#}"))?;
    let findings = found
        .findings
        .iter()
        .map(|it| format!("{} {}", it.node, it.cause));
    Ok((
        found.inputs[0].kind,
        findings.collect::<Vec<_>>().join(", "),
    ))
}

async fn read(bytes: &[u8]) -> Result<(Kind, String), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    read_path(file.path()).await
}

#[tokio::test]
async fn a_log_reads_the_same_however_it_is_packed() {
    let nested = zip(&[(
        "logs.tgz",
        &tgz(&[("kubelet.log.1.gz", &gzip(SWAP)), ("empty", b"")]),
    )]);
    for (bytes, kind) in [
        (gzip(SWAP), Kind::Text),
        (zip(&[("../../a", SWAP)]), Kind::Files),
        (nested, Kind::Files),
    ] {
        assert_eq!(read(&bytes).await, Ok((kind, "the node swap-on".into())));
    }
}

#[tokio::test]
async fn directories_with_the_same_files_are_nodes_and_links_are_not_followed() {
    let (dir, outside) = (
        tempfile::tempdir().unwrap(),
        tempfile::NamedTempFile::new().unwrap(),
    );
    fs::write(&outside, SWAP).unwrap();
    for node in ["a", "b", "c"] {
        fs::create_dir(dir.path().join(node)).unwrap();
    }
    fs::write(dir.path().join("a/kubelet.log"), "as it just became ready").unwrap();
    fs::write(dir.path().join("b/kubelet.log"), SWAP).unwrap();
    std::os::unix::fs::symlink(&outside, dir.path().join("c/kubelet.log")).unwrap();
    assert_eq!(
        read_path(dir.path()).await,
        Ok((Kind::Files, "b swap-on".into()))
    );
}

#[tokio::test]
async fn what_holds_no_log_is_called_what_it_is() {
    let noise: Vec<_> = (0..=255).cycle().take(9000).collect();
    let (whole, deep) = (
        zip(&[("a", SWAP)]),
        (0..5).fold(SWAP.to_vec(), |it, _| gzip(&it)),
    );
    let cases: [(&[u8], &str); _] = [
        (b" \n", "it is empty"),
        (&zip(&[]), "it is empty"),
        (b"age-encryption.org/v1\n-> X25519 a", "--no-encryption"),
        (
            &zip(&[("support.zip.age", b"age-encryption.org/v1")]),
            "encrypted with age",
        ),
        (
            b"version: v1alpha1\ntoken: ENC[AES256_GCM,data:a]",
            "encrypted with SOPS",
        ),
        (b"{{- if .Values.a }}\nkind: Job", "it is a template"),
        (&noise, "it is binary"),
        (b"\xfd7zXZ\0a", "compressed with xz"),
        (&whole[..whole.len() / 2], "damaged or cut short"),
        (&deep, "nested more than 4 deep"),
    ];
    for (bytes, phrase) in cases {
        let refusal = read(bytes).await.unwrap_err();
        assert!(refusal.contains(phrase), "{refusal}");
    }
    let config = tempfile::NamedTempFile::new().unwrap();
    fs::write(&config, "cluster:\n  token: {{ .token }}").unwrap();
    let refusal = WorkerConfig::read(config.path()).err().unwrap().to_string();
    assert!(refusal.contains("it is a template"), "{refusal}");
}

/// The real tools made these from labs.
#[tokio::test]
async fn each_tools_own_bundle_is_known_and_gives_its_cause() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/bundles");
    for (file, kind, found) in [
        (
            "support.zip",
            Kind::TalosSupport,
            "worker-1 bootstrap-token-rejected",
        ),
        (
            "cluster-info.txt.gz",
            Kind::ClusterInfoDump,
            "worker-1 image-not-found",
        ),
        (
            "cluster-info.tgz",
            Kind::ClusterInfoDump,
            "worker-1 image-not-found",
        ),
        (
            "cozyreport.tgz",
            Kind::Cozyreport,
            "worker-1 image-not-found",
        ),
    ] {
        assert_eq!(
            read_path(&data.join(file)).await,
            Ok((kind, found.into())),
            "{file}"
        );
    }
}

#[tokio::test]
async fn a_cozyreport_shows_a_hook_that_waits_behind_its_pool() {
    let failure = "Helm install failed: timeout waiting for: [MachineDeployment/a/b-md0 status: 'InProgress']";
    let release = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"namespace": "a", "name": "b"}, "status": {"conditions": [{"status": "False", "message": failure}]}});
    let container = json!({"name": "c", "args": ["type: bootstrap.kubernetes.io/token"]});
    let job = json!({"kind": "Job", "apiVersion": "batch/v1", "metadata": {"name": "token"},
        "spec": {"template": {"spec": {"containers": [container]}}}});
    let record = json!({"name": "b", "namespace": "a", "manifest": "", "info": {"status": "pending-install"},
        "hooks": [{"manifest": job.to_string(), "events": ["post-install"]}]});
    let (release, record) = (release.to_string(), record.to_string());
    let files: [(&str, &[u8]); _] = [
        (
            "./r/kubernetes/nodes.txt",
            b"srv1 Ready control-plane 9d v1.34.3",
        ),
        ("./r/kubernetes/helmreleases.txt", b""),
        // A workload's errors are not a node's.
        ("./r/kubernetes/pods/a/web/logs-web.txt", SWAP),
        (
            "./r/kubernetes/helmreleases/a/b/hr.yaml",
            release.as_bytes(),
        ),
        (
            "./r/kubernetes/helmreleases/a/b/helm-release.json",
            record.as_bytes(),
        ),
    ];
    for (count, cause) in [(4, "release-waits-for-nodes"), (5, "hook-deadlock")] {
        let expected = (Kind::Cozyreport, format!("a worker of a/b {cause}"));
        assert_eq!(read(&tgz(&files[..count])).await, Ok(expected));
    }
}
