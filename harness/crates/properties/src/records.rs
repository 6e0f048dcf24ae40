//! What runs leave behind, and what Helm and talosctl hand over.

use std::io::Write;

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};
use muster_collect::{
    hosting::release,
    talos::{pod_logs, resources},
};
use muster_core::{Event, NodeId, Stage, recording};
use muster_lab::fuzz::Property;
use muster_report::{self, Report, VIEWS};
use serde_json::{Deserializer, Value, json};

use crate::{printable::assert_printable, seeds};

const MARKUP: &str = "<planted>";

/// It gives findings that are safe to show, or a refusal that is.
pub const RECORDING: Property = Property {
    name: "recording",
    check: |input| {
        let found = muster_diagnose::replay(|hear| recording::read(input, recording::FILE, hear));
        assert_printable(&match &found {
            Ok(findings) => muster_report::render_findings(findings),
            Err(error) => format!("{error:#}"),
        });
        found.is_ok_and(|it| !it.is_empty())
    },
    seeds: || {
        let shorten = |run: &String| {
            let mut lines = seeds::one_of_each_kind(run.lines());
            let mut log_errors = lines
                .iter()
                .filter(|it| it.contains("\"complained\""))
                .count();
            lines.retain(|line| {
                let is_log_error = line.contains("\"complained\"");
                log_errors -= usize::from(is_log_error);
                !is_log_error || log_errors < 8
            });
            // The last one twice, so that it has a duration.
            let last = lines
                .iter()
                .rfind(|it| it.contains("\"complained\""))
                .copied();
            lines.splice(lines.len() - 1..lines.len() - 1, last);
            Vec::from(lines.join("\n") + "\n")
        };
        seeds::recorded("observations.jsonl")
            .iter()
            .map(shorten)
            .collect()
    },
};

/// Every view of it is safe to show, and it is no worse than itself.
pub const REPORT: Property = Property {
    name: "report",
    check: |input| {
        let mut report = match Report::from_json(input, Report::FILE) {
            Ok(report) => report,
            Err(error) => {
                assert_printable(&format!("{error:#}"));
                return false;
            }
        };
        if let Ok(comparison) = muster_report::compare(&report, &report, false, None) {
            assert!(!comparison.regressed(), "{comparison}");
            assert_printable(&comparison.to_string());
        }
        if input.len().is_multiple_of(2) {
            report.absorb(report.clone()).unwrap();
        }
        for page in VIEWS.iter().map(|view| (view.render)(&report)) {
            assert_printable(&page);
            assert!(!page.contains(MARKUP));
        }
        let views = [
            muster_report::render_summary,
            muster_report::job_summary,
            muster_report::annotations,
        ];
        let runs = report.scenarios.iter().map(muster_report::render_scenario);
        (runs.chain(views.map(|view| view(&report)))).for_each(|text| assert_printable(&text));
        true
    },
    seeds: || {
        let whole: Value =
            serde_json::from_str(&seeds::recorded("report-format-1.json")[0]).unwrap();
        let of_run = |run: &Value| {
            let (mut report, mut run) = (whole.clone(), run.clone());
            run["reason"] = MARKUP.into();
            run["steps"] = json!([{"line": 1, "kind": "inject", "text": MARKUP, "began_s": 1, "ended_s": 2, "budget_s": 3, "done": true}]);
            run["excerpts"] = json!([{"quote": run["findings"][0]["evidence"][0].as_str().unwrap_or(""), "file": MARKUP, "line": 1, "first_line": 1, "lines": [MARKUP]}]);
            report["scenarios"] = json!([run]);
            report
        };
        let each = whole["scenarios"].as_array().unwrap().iter().map(of_run);
        each.chain([whole.clone()])
            .map(|it| it.to_string().into())
            .collect()
    },
};

/// Helm's words are cut short, and a release has no more failures than revisions.
pub const RELEASE: Property = Property {
    name: "Helm's record",
    check: |input| {
        let packed = BASE64_STANDARD.encode(BASE64_STANDARD.encode(gzip(input)));
        let record = json!({"metadata": {"labels": {"version": "2"}}, "data": {"release": packed}});
        let latest = release::latest([serde_json::from_value(record).unwrap()].iter());
        let check = |it: muster_core::state::Release| {
            assert!(it.description.chars().count() <= 1000 && it.failures <= it.revision);
        };
        latest.map(check).is_some()
    },
    seeds: || {
        let job = "{kind: Job, apiVersion: batch/v1, metadata: {name: a}, spec: {template: {spec: \
            {containers: [{name: a, args: [bootstrap.kubernetes.io/token]}], \
            volumes: [{name: a, secret: {secretName: b}}]}}}}";
        let record = json!({
            "name": "a", "info": {"status": "failed", "description": "b"},
            "manifest": format!("{job}\n---\nkind: WorkerPool\nspec: {{replicas: 1}}"),
            "hooks": [{"manifest": job, "events": ["post-install"], "last_run": {"phase": ""}}],
        });
        vec![record.to_string().into()]
    },
};

/// Talos's own account names only the stages that it can see.
pub const RESOURCES: Property = Property {
    name: "Talos's resources",
    check: |input| {
        let (listing, node) = (&*String::from_utf8_lossy(input), NodeId::worker(1));
        let failures =
            resources::failed_volumes(listing).map(|it| Event::log_error(node, "volumes", it));
        let events = [resources::events(node, listing), failures.collect()];
        let vip = resources::vip(listing, listing).inspect(|vip| {
            assert!(vip.physical_links.is_subset(&vip.links));
            assert!(resources::ids(listing).is_subset(&vip.links));
        });
        let machine = resources::machine(listing).inspect(|machine| {
            let unseen = Stage::Authenticated..=Stage::Registered;
            assert!(machine.needs.is_none_or(|stage| !unseen.contains(&stage)));
        });
        vip.is_some() || machine.is_some() || !events.concat().is_empty()
    },
    seeds: || {
        let compact = |listing: &String| {
            let all = Deserializer::from_str(listing)
                .into_iter::<Value>()
                .flatten();
            let is_read = |it: &Value| {
                ["machine", "EPHEMERAL", "kubelet", "node"]
                    .iter()
                    .any(|id| it["metadata"]["id"] == *id)
            };
            all.filter(is_read)
                .map(|it| it.to_string())
                .collect::<String>()
                .into()
        };
        let vip = r#"{"spec": {"operator": "vip", "vip": {"ip": "10.5.0.3"}, "linkName": "a"}}
            {"metadata": {"id": "b"}, "spec": {"type": "ether", "kind": "", "alias": "c"}}"#;
        let listings = seeds::recorded("resources.json");
        listings.iter().map(compact).chain([vip.into()]).collect()
    },
};

/// The text is no longer than its archive accounts for.
pub const POD_LOGS: Property = Property {
    name: "pods' logs",
    check: |input| {
        let text = pod_logs::tails(&gzip(input)[..]).unwrap_or_default();
        assert!(text.chars().count() <= input.len());
        !text.is_empty()
    },
    seeds: || {
        let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
        header.set_size(4);
        archive
            .append_data(&mut header, "a/b/0.log", &b"a\nb\n"[..])
            .unwrap();
        vec![archive.into_inner().unwrap()]
    },
};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::none());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}
