use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::*;

/// A monitor that sends an event of a later QEMU before each answer.
async fn monitor(answer: impl Fn(&str) -> Option<Value> + Send + 'static) -> Qmp {
    let (ours, theirs) = UnixStream::pair().unwrap();
    let (from, mut to) = theirs.into_split();
    tokio::spawn(async move {
        let version = json!({"qemu": {"major": 10, "minor": 0, "micro": 0}, "package": ""});
        let greeting = json!({"QMP": {"version": version, "capabilities": []}});
        let event = json!({"event": "NEWS", "timestamp": {"seconds": 1, "microseconds": 0}});
        to.write_all(format!("{greeting}\r\n").as_bytes()).await?;
        let mut lines = BufReader::new(from).lines();
        while let Some(line) = lines.next_line().await? {
            let command: Value = serde_json::from_str(&line)?;
            let value = match command["execute"].as_str().unwrap() {
                "qmp_capabilities" => Some(json!({})),
                name => answer(name),
            };
            if let Some(value) = value {
                let lines = format!("{event}\r\n{}\r\n", json!({"return": value}));
                to.write_all(lines.as_bytes()).await?;
            }
        }
        std::io::Result::Ok(())
    });
    Qmp::open(ours).await.unwrap()
}

#[tokio::test]
async fn only_a_halt_of_qemus_own_is_trouble() {
    for (status, trouble) in [
        ("paused", None),
        ("of-a-later-release", None),
        ("io-error", Some("the cache's disk is full")),
        ("internal-error", Some("an error in KVM")),
    ] {
        let qmp = monitor(move |_| Some(json!({"running": false, "status": status}))).await;
        assert!(!qmp.is_running().await.unwrap());
        let said = qmp.check().await.err().map(|it| it.to_string());
        assert_eq!(said.is_some(), trouble.is_some(), "{status}");
        assert!(said.unwrap_or_default().ends_with(trouble.unwrap_or("")));
    }
}

#[tokio::test]
async fn silence_is_noticed_with_nobody_asking() {
    let qmp = monitor(|_| None).await;
    tokio::time::pause();
    assert_eq!(
        qmp.trouble().await.to_string(),
        "QEMU's monitor did not answer `query-status` within 30s"
    );
}

#[tokio::test]
async fn a_migration_that_never_ends_is_given_up() {
    let qmp = monitor(|_| Some(json!({"status": "active"}))).await;
    tokio::time::pause();
    // Small steps, so that no single answer seems late.
    tokio::spawn(async {
        loop {
            tokio::time::advance(Duration::from_millis(100)).await;
        }
    });
    let error = qmp.migration_end().await.unwrap_err();
    assert_eq!(error.to_string(), "not done after 60s");
}
