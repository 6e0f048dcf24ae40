//! A remedy is there to be pasted into a shell.

use anyhow::Result;
use serde_json::Value;

use crate::{common::workspace, recording, run_in, write};

#[test]
fn a_name_from_a_cluster_adds_no_word_and_no_flag_to_a_command() -> Result<()> {
    let dir = workspace("text-remedies")?;
    let mut wrong = Vec::new();
    for (scenario, before, name) in [
        ("controller-manager-down", "/", "tenant-585bf8667-2xh5t"),
        ("controller-manager-down", r#""pod":""#, "default"),
        ("hook-deadlock", r#""name":""#, "tenant"),
        ("join-rbac-missing", "\"", "system:node-bootstrapper"),
        ("scale-up-backoff", "\"", "tenant-workers"),
        ("token-expired", "\"", "skzvmq"),
        ("token-wrong", "\"", "skzvmq"),
        ("token-wrong-group", "\"", "system:bootstrappers:elsewhere"),
    ] {
        let unruly = format!("{before}$-{name} ;'$(unruly)");
        let events = recording(scenario)?.replace(&format!("{before}{name}"), &unruly);
        write(&dir, "observations.jsonl", events)?;
        let output = run_in(&dir, &["diagnose", ".", "--json"])?;
        let printed: Value = serde_json::from_slice(&output.stdout)?;
        let findings = printed["findings"].as_array().into_iter().flatten();
        let remedies: String = findings.filter_map(|it| it["remedy"].as_str()).collect();
        let is_one_word = remedies.contains(&format!("{name}unruly"))
            && !remedies.contains("(unruly")
            && !remedies.contains(&format!(" -{name}"));
        wrong.extend((!is_one_word).then_some((scenario, remedies)));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    Ok(())
}
