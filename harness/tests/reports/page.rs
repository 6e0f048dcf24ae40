//! `report.html`, in a real browser.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    browser::Browser,
    common::{assert_ends, workspace},
    sample::{UNRULY, failure, pass, report_in, save, unplayed},
};

const HELPERS: &str = r"
    all = selector => [...document.querySelectorAll(selector)];
    texts = selector => all(selector).map(it => it.textContent);
    // The failed run's steps take 50 seconds.
    seconds = selector => {
        const track = all('.chart .track')[0].getBoundingClientRect();
        const box = all(selector)[0].getBoundingClientRect();
        return [box.left, box.right].map(x => Math.round(50 * (x - track.left) / track.width));
    };
    brightness = colour => colour.match(/\d+/g).slice(0, 3).reduce((sum, it) => sum + +it, 0) / 3;
    0";

fn cell(value: &str, verdict: &str) -> Value {
    let mut run = unplayed(&format!("grid.{value}"), verdict);
    run["cell"] = json!({"of": UNRULY, "values": [{"axis": "wait", "value": value}]});
    run["evidence"] = "javascript:alert(1)".into();
    run
}

/// One test, as the browser takes longer to start than all of these checks.
#[test]
fn the_page_shows_a_run_and_obeys_nothing_in_it() -> Result<()> {
    let dir = workspace("page")?;
    let repeats = [(1, 10.0), (2, 40.0), (3, 20.0)].map(|(run, time)| pass("join", run, time));
    let runs = [failure(), cell("legacy", "passed"), cell(UNRULY, "skipped")];
    save(&dir, &runs)?;
    save(&dir.join("more"), &repeats)?;
    let logs = dir.join("broken/worker-1");
    fs::create_dir_all(&logs)?;
    let log = "filler\n".repeat(9) + "E1225 x509: <b>unknown</b> authority\n" + UNRULY;
    fs::write(logs.join("kubelet.log"), log)?;
    assert_ends(&report_in(&dir, ". more --out .").output()?, 0, &[]);

    // Alone in a directory, it has nothing to lean on.
    let alone = workspace("page-alone")?;
    fs::copy(dir.join("report.html"), alone.join("report.html"))?;
    let mut browser = Browser::start(&alone)?;
    browser.open(&alone.join("report.html"))?;
    browser.value(HELPERS)?;
    let checks = [
        (
            "document.title",
            json!("muster: 4 passed, 1 failed, 1 skipped"),
        ),
        ("all('img, b, script, link, [src]').length", json!(0)),
        (
            "texts('.reason')[0].startsWith('</pre><img src=x>')",
            json!(true),
        ),
        (
            "all('a').filter(it => it.protocol != 'file:').length",
            json!(0),
        ),
        (
            "all('a').filter(it => it.hash && !all(it.hash).length).length",
            json!(0),
        ),
        (
            "document.documentElement.scrollWidth <= innerWidth",
            json!(true),
        ),
        ("seconds('[data-stage=booted] .bar')", json!([10, 15])),
        ("seconds('[data-stage=time-synced] .bar')", json!([16, 17])),
        (
            "seconds('[data-stage=kubelet-started] .bar')",
            json!([18, 25]),
        ),
        ("seconds('.stuck .bar')", json!([25, 45])),
        ("all('.row.stuck').length", json!(1)),
        ("seconds('.boot + .boot .bar')", json!([45, 49])),
        (
            "[seconds('.mark.inject')[0], seconds('.mark.heal')[0]]",
            json!([5, 30]),
        ),
        ("texts('.budgets td:last-child')", json!(["25%", "100%"])),
        (
            "texts('.budgets .stopped td')[0]",
            json!("expect ready not met"),
        ),
        (
            "texts('.matrix td').slice(0, 2)",
            json!(["legacy", "passed"]),
        ),
        (
            "texts('.distribution td.time')",
            json!(["10.0s", "20.0s", "40.0s", "40.0s", "3"]),
        ),
        (
            "all('.dot').map(it => it.style.left)",
            json!(["25%", "100%", "50%"]),
        ),
        ("all('.run[open]').length", json!(1)),
        ("texts('.source')", json!(["worker-1/kubelet.log:10"])),
        (
            "all('.source')[0].click(); texts(':target > *')",
            json!(["10", "E1225 x509: <b>unknown</b> authority"]),
        ),
        (
            "all('.matrix a')[0].click(); texts('.run[open] h2')",
            json!(["broken", "grid.legacy"]),
        ),
    ];
    for (script, expected) in checks {
        assert_eq!(browser.value(script)?, expected, "{script}");
    }
    for (scheme, is_bright) in [("light", [true, false]), ("dark", [false, true])] {
        browser.prefer(scheme)?;
        let script = "style = getComputedStyle(document.body);
            [style.backgroundColor, style.color].map(it => brightness(it) > 128)";
        assert_eq!(browser.value(script)?, json!(is_bright), "{scheme}");
    }
    Ok(())
}
