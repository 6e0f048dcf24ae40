//! Saved logs and configurations, with no cluster.

mod bundles;
mod configs;
mod properties;

use std::{fs, path::Path};

use super::{Diagnosis, Sources, *};

/// The same text as editors and shells save it.
fn forms(text: &str) -> [Vec<u8>; 5] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    [
        text.into(),
        text.replace('\n', "\r").into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into(),
    ]
}

async fn diagnosed(text: &[u8]) -> Diagnosis {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let logs = vec![file.path().to_owned()];
    let sources = Sources {
        logs,
        ..Sources::default()
    };
    diagnose(&[], sources).await.unwrap()
}

/// The stage and the cause; or else whether the log was any use.
async fn summary(text: &[u8]) -> String {
    let diagnosis = diagnosed(text).await;
    match diagnosis.findings.first() {
        Some(found) => format!("{} {}", found.stage, found.cause),
        None if diagnosis.unchecked.iter().any(|it| it.matters) => "undecided".into(),
        None => "none".into(),
    }
}

#[tokio::test]
async fn real_talos_logs_give_their_stage() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/talos-v1.11.6");
    for (file, expected) in [
        ("small-disk/console.log", "storage-ready undersized-disk"),
        // Only the cluster can tell a missing token from a wrong one.
        (
            "token-missing/services.log",
            "authenticated bootstrap-token-rejected",
        ),
        ("wrong-machine-token/services.log", "none"),
    ] {
        assert_eq!(
            summary(&fs::read(data.join(file)).unwrap()).await,
            expected,
            "{file}"
        );
    }
}

#[tokio::test]
async fn talosctls_dmesg_reads_as_the_console_does() {
    let console = include_str!("../../../tests/data/talos-v1.11.6/small-disk/console.log");
    let dmesg = console
        .replace("] [talos]", "]: [talos]")
        .replace("\n[", "\n192.0.2.1: user: warning: [");
    assert_eq!(
        summary(dmesg.as_bytes()).await,
        "storage-ready undersized-disk"
    );
}

#[tokio::test]
async fn a_kubelets_error_reads_the_same_from_each_tool() {
    let error = r#"Post "https://api.example:6443/api/v1/nodes": x509: certificate signed by unknown authority"#;
    let klog = format!("E0102 10:00:00.1 7 a.go:1] \"Unable to register node\" err={error:?}");
    let json = serde_json::json!({"ts": 1, "msg": "Unable to register node", "err": error});
    let wide = format!("\u{feff}{klog}\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for form in [
        klog.clone().into_bytes(),
        format!("Feb 02 10:00:00 node kubelet[7]: {klog}").into_bytes(),
        format!("192.0.2.1: {json}").into_bytes(),
        serde_json::json!({"ts": 1, "msg": error})
            .to_string()
            .into_bytes(),
        [b"\xff\x00\n", klog.as_bytes()].concat(),
        wide,
        klog.replace("E0102", "\x1b[31mE0102\x1b[0m").into_bytes(),
    ] {
        assert_eq!(summary(&form).await, "api-reached wrong-ca");
    }
}

#[tokio::test]
#[rustfmt::skip]
async fn a_log_gives_a_finding_only_where_it_shows_the_node_held() {
    let refused = r#"E0102 Get "https://192.0.2.1:6443/api/v1/nodes": dial tcp 192.0.2.1:6443: connect: connection refused"#;
    let (registered, unready) = ("I0102 Successfully registered node", "E0102 Container runtime network not ready");
    let cases: [(&[&str], &str); _] = [
        (&[], "undecided"),
        (&["some other program"], "undecided"),
        (&["I0102 a.go:1] Started kubelet"], "undecided"),
        (&[r#"E0102 "command failed" err="failed to parse kubelet flag: unknown flag: --x""#], "kubelet-started kubelet-flag-unknown"),
        (&[r#"E0102 "command failed" err="failed to run Kubelet: running with swap on is not supported""#], "kubelet-started swap-on"),
        (&[r#"E0102 Get "https://api:6443/api/v1/nodes": dial tcp: lookup api on 192.0.2.53:53: server misbehaving"#], "api-reached dns-unreachable"),
        (&[r#"E0102 Get "https://api:6443/api/v1/nodes": x509: certificate has expired or is not yet valid: current time 2020-01-01T00:00:00Z is before 2021-01-01T00:00:00Z"#], "api-reached clock-skew"),
        // The certificate may really have run out.
        (&[r#"E0102 Get "https://api:6443/api/v1/nodes": x509: certificate has expired or is not yet valid: current time 2022-01-01T00:00:00Z is after 2021-01-01T00:00:00Z"#], "api-reached certificate-expired"),
        // The API server may as well be down.
        (&[refused], "api-reached endpoint-unreachable"),
        (&[refused, r#"E0102 forbidden: User "system:anonymous""#], "authenticated no-client-certificate"),
        (&[r#"E0102 cannot create certificate signing request: certificatesigningrequests is forbidden: User "system:bootstrap:abcdef""#], "csr-created csr-forbidden"),
        (&[refused, "E0102 failed to list *v1.Node: Unauthorized"], "authenticated credentials-rejected"),
        (&[refused, registered], "none"),
        (&[registered, unready], "ready cni-not-ready"),
        (&[registered, unready, "I0102 Fast updating node status as it just became ready"], "none"),
    ];
    for (lines, expected) in cases {
        assert_eq!(summary(lines.join("\n").as_bytes()).await, expected, "{lines:?}");
    }
}

#[tokio::test]
async fn a_token_in_a_log_is_not_quoted() {
    let found = diagnosed(b"failed to run Kubelet: bad token abcdef.0123456789abcdef.").await;
    let quote = format!(
        "{}:1: failed to run Kubelet: bad token abcdef.<hidden>.",
        found.inputs[0].path
    );
    assert_eq!(found.findings[0].evidence, [quote]);
}

#[tokio::test]
async fn nor_is_one_after_an_escape_or_at_the_cut_of_a_long_line() {
    let (start, token) = ("failed to run Kubelet: ", "abcdef.0123456789abcdef");
    let filling = " ".repeat(4096 - start.len() - (token.len() - 1));
    for before in ["token:\\n", "tls.bootstrap.", &filling] {
        let found = diagnosed(format!("{start}{before}{token}").as_bytes()).await;
        let quote = &found.findings[0].evidence[0];
        assert!(
            quote.contains("abcdef.") && !quote.contains("01234"),
            "{quote}"
        );
    }
}
