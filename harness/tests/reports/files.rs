//! `junit.xml`, what GitHub Actions is told, and merging.

use std::fs;

use anyhow::Result;
use serde_json::Value;

use crate::{
    common::{assert_ends, workspace},
    sample::{UNRULY, failure, pass, report_in, save, unplayed},
};

fn each_verdict() -> [Value; 4] {
    let (undecided, skipped) = (unplayed("b", "inconclusive"), unplayed(UNRULY, "skipped"));
    [failure(), pass("a", 2, 9.0), undecided, skipped]
}

#[test]
fn junit_has_a_case_per_run_and_only_a_pass_is_green() -> Result<()> {
    let dir = workspace("junit")?;
    save(&dir, &each_verdict())?;
    assert_ends(&report_in(&dir, ". --out .").output()?, 0, &["1 failed"]);
    let text = fs::read_to_string(dir.join("junit.xml"))?;
    let xml = roxmltree::Document::parse(&text)?;
    let elements: Vec<_> = xml.descendants().filter(|it| it.is_element()).collect();
    assert_eq!(
        elements
            .iter()
            .map(|it| it.tag_name().name())
            .collect::<Vec<_>>()
            .join(" "),
        "testsuites testsuite testcase failure testcase system-out testcase error testcase skipped"
    );
    assert_eq!(
        ["tests", "failures", "errors", "skipped", "time"].map(|it| elements[1].attribute(it)),
        ["4", "1", "1", "1", "82.500"].map(Some)
    );
    assert_eq!(elements[3].attribute("type"), Some("wrong-ca"));
    assert_eq!(elements[4].attribute("name"), Some("a (run 2)"));
    let account = elements[3].text().unwrap();
    assert!(
        account.contains("remedy:   </pre><img src=x>]]>\"&amp;"),
        "{account}"
    );
    assert!(account.ends_with("muster run ./my,own.yaml"), "{account}");
    Ok(())
}

#[test]
fn github_gets_one_annotation_per_mishap_and_a_summary_without_markdown() -> Result<()> {
    let dir = workspace("github")?;
    save(&dir, &each_verdict())?;
    let summary = dir.join("summary.md");
    fs::write(&summary, "earlier")?;
    let mut command = report_in(&dir, ". --out .");
    command.env("GITHUB_STEP_SUMMARY", &summary);
    assert_eq!(
        String::from_utf8(command.output()?.stdout)?.lines().count(),
        1
    );

    let printed = String::from_utf8(command.env("GITHUB_ACTIONS", "true").output()?.stdout)?;
    let [_, error, warning] = printed.lines().collect::<Vec<_>>()[..] else {
        panic!("{printed}");
    };
    let opening = "::error title=broken failed (guest debian%2C accelerator tcg%2C time scale 2),\
        file=./my%2Cown.yaml,line=7::";
    assert!(error.starts_with(opening), "{error}");
    assert!(
        error.contains("%250A, ## [x]%0A  worker-1 does not reach"),
        "{error}"
    );
    assert!(
        warning.starts_with("::warning title=b inconclusive"),
        "{warning}"
    );

    let summary = fs::read_to_string(summary)?;
    let block = summary.strip_prefix("earlier\n").unwrap().trim_end();
    assert!(block.lines().all(|line| !line.trim().is_empty()), "{block}");
    let html = roxmltree::Document::parse(block)?;
    let count = |tag| html.descendants().filter(|it| it.has_tag_name(tag)).count();
    assert_eq!(["pre", "tr", "img"].map(count), [2, 5, 0]);
    Ok(())
}

#[test]
fn a_summary_stays_within_the_size_that_github_takes() -> Result<()> {
    let dir = workspace("github-large")?;
    let mut run = failure();
    run["reason"] = "<".repeat(30_000).into();
    save(&dir, &vec![run; 10])?;
    let mut command = report_in(&dir, ". --out .");
    command.envs([
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_STEP_SUMMARY", "summary"),
    ]);
    assert_ends(&command.output()?, 0, &[]);
    assert!((100_000..1 << 20).contains(&fs::metadata(dir.join("summary"))?.len()));
    Ok(())
}

#[test]
fn reports_merge_if_their_setting_is_the_same() -> Result<()> {
    let dir = workspace("merge")?;
    save(&dir.join("all/one"), &[failure()])?;
    save(&dir.join("far"), &[failure()])?;
    let merge = || report_in(&dir, "all/one far/report.json --out all").output();
    assert_ends(&merge()?, 0, &["2 failed"]);
    let merged: Value = serde_json::from_slice(&fs::read(dir.join("all/report.json"))?)?;
    let runs = &merged["scenarios"];
    assert_eq!(runs[0]["evidence"], "one/broken");
    assert_eq!(
        (&runs[1]["evidence"], &runs[1]["run"]),
        (&Value::Null, &2.into())
    );
    assert_eq!(merged["distributions"][0]["failures"], 2);

    let far = dir.join("far/report.json");
    fs::write(&far, fs::read_to_string(&far)?.replace("tcg", "kvm"))?;
    assert_ends(&merge()?, 2, &["cannot merge far", "accelerator kvm"]);
    Ok(())
}

#[test]
fn a_strangers_file_is_never_replaced() -> Result<()> {
    for name in ["junit.xml", "report.html", "report.json"] {
        let dir = workspace("strangers")?;
        save(&dir.join("saved"), &[])?;
        fs::write(dir.join(name), "mine ".repeat(100))?;
        let output = report_in(&dir, "saved --out .").output()?;
        assert_ends(&output, 2, &["did not make", name]);
        assert!(fs::read_to_string(dir.join(name))?.starts_with("mine"));
    }
    Ok(())
}
