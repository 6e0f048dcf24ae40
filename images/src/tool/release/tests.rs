use super::*;
use crate::test_server::tar_gz;
use crate::{digest, test_server};

/// Installs the tool from a server that has these files, and returns the program.
fn install(tool: Tool, asset: &str, files: Vec<(&'static str, Vec<u8>)>) -> Result<Vec<u8>> {
    let (output, scratch) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let release = Release {
        tool,
        dir: test_server::serve(files),
        asset: asset.to_owned(),
        checksums: "sums".to_owned(),
    };
    release.install(&Build {
        output: output.path().to_owned(),
        scratch: scratch.path().to_owned(),
    })?;
    let binary = output.path().join(tool.name());
    assert_eq!(binary.metadata()?.permissions().mode() & 0o777, 0o755);
    Ok(fs::read(binary)?)
}

#[test]
fn installs_a_bare_program_with_a_lone_digest() {
    let files = vec![
        ("kubectl", b"program".to_vec()),
        ("sums", digest::of_bytes(b"program").into()),
    ];
    assert_eq!(
        install(Tool::Kubectl, "kubectl", files).unwrap(),
        b"program"
    );
}

#[test]
fn picks_the_program_from_an_archive_and_its_line_from_a_list() {
    let archive = tar_gz(&[("v3/etcdctl", "client"), ("v3/etcd", "server")]);
    let (other, own) = (digest::of_bytes(b"other"), digest::of_bytes(&archive));
    let sums = format!("{other}  arm-etcd.tar.gz\n{own} *etcd.tar.gz\n");
    let files = vec![("etcd.tar.gz", archive), ("sums", sums.into())];
    assert_eq!(
        install(Tool::Etcd, "etcd.tar.gz", files).unwrap(),
        b"server"
    );
}

#[test]
fn refuses_what_it_cannot_verify() {
    let binary = || ("kubectl", b"progr".to_vec());
    let sums = |text: &str| ("sums", text.as_bytes().to_vec());
    let digest = digest::of_bytes(b"program");
    for (files, complaint) in [
        (vec![binary(), sums(&digest)], "its SHA-256 is"),
        (vec![binary(), sums("<html>")], "has no checksum"),
        (vec![binary()], "404 Not Found"),
    ] {
        let error = format!(
            "{:#}",
            install(Tool::Kubectl, "kubectl", files).unwrap_err()
        );
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn etcd_is_checked_against_its_pin_whatever_its_list_says() {
    let (asset, archive) = (PINNED[0].0, tar_gz(&[("etcd", "server")]));
    assert_eq!(Release::of(Tool::Etcd, Tool::Etcd.version()).asset, asset);
    let sums = format!("{}  {asset}\n", digest::of_bytes(&archive));
    let files = vec![(asset, archive), ("sums", sums.into())];
    let error = format!("{:#}", install(Tool::Etcd, asset, files).unwrap_err());
    assert!(error.contains(PINNED[0].1), "{error}");
}
