//! Kubeconfigs, talosconfigs and machine configurations, as people have them.

use std::fs;

use kube::config::Kubeconfig;
use muster_collect::external::{Talosconfig, WorkerConfig, files};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::forms;

/// As kubectl writes one.
const KUBECONFIG: &str = "apiVersion: v1
clusters:
- cluster:
    extensions:
    - extension: {last-update: today}
      name: cluster_info
    insecure-skip-tls-verify: true
    server: https://127.0.0.1:1
  name: é
contexts:
- context: {cluster: é, user: é}
  name: é
current-context: é
kind: Config
preferences: {}
users:
- name: é
  user:
    token: abcdef.0123456789abcdef
    exec: {args: null, command: login, env: null, provideClusterInfo: false}
";

fn file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    file
}

fn kubeconfig(contents: impl AsRef<[u8]>) -> Result<Value, String> {
    let read = files::with_contexts::<Kubeconfig>(file(contents).path(), "kubeconfig");
    Ok(serde_json::to_value(read.map_err(|error| format!("{error:#}"))?).unwrap())
}

#[test]
fn every_form_of_a_kubeconfig_reads_as_the_clean_one() {
    let clean = serde_json::to_value(Kubeconfig::from_yaml(KUBECONFIG).unwrap()).unwrap();
    let spellings = [
        format!("# comment\n---\n{KUBECONFIG}---\n"),
        format!("---\n---\nkind: Other\n---\n{KUBECONFIG}"),
        KUBECONFIG
            .replace("  name: é\ncontexts", "  name: &n é\ncontexts")
            .replace("{cluster: é,", "{<<: {cluster: *n},"),
        KUBECONFIG.replace("verify: true", "verify: yes"),
        format!("{clean:#}"),
    ];
    for form in forms(KUBECONFIG)
        .into_iter()
        .chain(spellings.map(String::into_bytes))
    {
        assert_eq!(
            kubeconfig(&form),
            Ok(clean.clone()),
            "{}",
            form.escape_ascii()
        );
        assert_eq!(
            WorkerConfig::read(file(form).path()).unwrap().token.id(),
            "abcdef"
        );
    }
}

#[test]
fn a_flaw_in_a_kubeconfig_is_placed_and_not_quoted() {
    for (right, wrong, expected) in [
        (
            "true",
            "abcdef.0123456789abcdef",
            ":7:31: this is not a kubeconfig: ",
        ),
        ("kind: Config", "users: []", ":16:1: this key is repeated"),
        ("    token", "\ttoken", ":19:2: this is not valid YAML"),
        (
            "contexts:",
            "context:",
            " is not a kubeconfig with a context",
        ),
    ] {
        let error = kubeconfig(KUBECONFIG.replace(right, wrong)).unwrap_err();
        assert!(
            error.contains(expected) && !error.contains("0123456789"),
            "{error}"
        );
    }
}

#[test]
fn a_talosconfigs_names_stay_text() {
    let text = "context: 1.10\ncontexts:\n  1.10: {endpoints: [], nodes: [no, 7], ca: UEVN}\n  other: {endpoints: null}\n";
    for form in forms(text) {
        let config = Talosconfig::read(file(form).path(), None, &[]).unwrap();
        assert_eq!(Vec::from_iter(config.nodes), ["7", "no"]);
    }
}

#[test]
fn a_workers_configuration_is_read_in_both_forms_and_never_quoted() {
    let read = |text: &str| {
        let file = file(text.replace("TOKEN", "abcdef.0123456789abcdef"));
        let config = WorkerConfig::read(file.path()).map_err(|error| format!("{error:#}"))?;
        Ok::<_, String>((config.name, config.token.id().to_owned(), config.ca))
    };
    let talos =
        "cluster: {token: TOKEN, ca: {crt: UEVN}}\r\n---\r\nkind: HostnameConfig\r\nhostname: w";
    assert_eq!(
        read(talos),
        Ok((Some("w".into()), "abcdef".into(), Some("PEM".into())))
    );
    assert_eq!(
        read("users: [{user: {token: TOKEN}}]"),
        Ok((None, "abcdef".into(), None))
    );
    for (text, phrase) in [
        ("a: b\ncluster: {token: TOKEN", ":2:"),
        ("cluster: {token: TOKENx}", "has the form"),
        ("cluster: {token: TOKEN, ca: {crt: '!'}}", "base64"),
        ("secret: TOKEN", "is neither"),
    ] {
        let error = read(text).unwrap_err();
        assert!(
            error.contains(phrase) && !error.contains("0123456789"),
            "{error}"
        );
    }
}
