//! Charts from elsewhere, dependencies, and the other files that a scenario names.

use serde_json::json;

use super::*;
use crate::{Action, tests::without_lines};

impl Desk {
    fn scenario(&self, step: &str) -> Result<Scenario, String> {
        self.write("here/a.yaml", &format!("name: a\nsteps:\n- {step}"));
        let cells = Scenario::load(&self.path("here/a.yaml"));
        Ok(without_lines(cells.map_err(|it| it.to_string())?.remove(0)))
    }

    fn downloads(&self, keys: &str) -> Vec<String> {
        let scenario = self
            .scenario(&format!("helm: {{{keys}, release: r}}"))
            .unwrap();
        let downloads = scenario.charts().flat_map(|it| it.downloads().unwrap());
        downloads.map(|it| it.to_string()).collect()
    }
}

#[test]
fn a_published_chart_has_one_meaning_however_it_is_written() {
    let desk = Desk::new();
    for keys in [
        "chart: 'oci://a.example/b/c', version: 1.2.3",
        "chart: 'oci://a.example/b/c:1.2.3'",
        "chart: c, repository: 'oci://a.example/b/', version: 1.2.3",
    ] {
        assert_eq!(desk.downloads(keys), ["c 1.2.3 of oci://a.example/b"]);
        let scenario = desk
            .scenario(&format!("helm: {{{keys}, release: r}}"))
            .unwrap();
        assert_eq!(meaning(&scenario.to_yaml()), scenario);
    }
    desk.refuses("chart: 'https://a.example/c.tgz'", "as its `repository`");
    desk.refuses(
        "chart: c, repository: 'https://a.example', version: ^1.2",
        "not an exact version",
    );
    desk.refuses("chart: c, version: 1.2.3", "name its `repository`");
}

#[test]
fn a_dependency_is_held_or_read_or_downloaded_or_refused() {
    let desk = Desk::new();
    let depend = |on: &str| {
        desk.write(
            "here/app/Chart.yaml",
            &format!("dependencies: [{{name: db, {on}}}]"),
        )
    };

    depend("version: 1.x, repository: 'https://a.example'");
    desk.refuses("chart: app", "`helm dependency update`");
    desk.write(
        "here/app/Chart.lock",
        "dependencies: [{name: db, version: 1.4.0, repository: 'https://a.example'}]",
    );
    assert_eq!(
        desk.downloads("chart: app"),
        ["db 1.4.0 of https://a.example"]
    );

    depend("repository: 'file://../db'");
    desk.refuses("chart: app", "its dependency `db`: cannot find");
    desk.write("here/db/Chart.yaml", "name: db");
    assert!(
        desk.load("chart: app", &[])
            .ends_with("charts/dependency-1/Chart.yaml=name: db")
    );
    desk.write("db/Chart.yaml", "name: db");
    depend("repository: 'file://../../db'");
    desk.refuses("chart: app", "leads out of the scenario's directory");

    depend("version: 1.0.0");
    desk.write("here/app/charts/db-operator-1.0.0.tgz", "");
    desk.refuses(
        "chart: app",
        "dependency `db` is not in its charts directory",
    );
    desk.write("here/app/charts/db-1.0.0.tgz", "");
    assert_eq!(desk.downloads("chart: app"), [""; 0]);
}

#[test]
fn files_of_values_are_merged_in_order_and_checked() {
    let desk = Desk::new();
    desk.write(
        "here/1.yaml",
        "\u{feff}token:\r\n  job: post-hook\r\n  revision: 2\r\n",
    );
    desk.write("here/2.yaml", "token: {revision: 3, memoryLimit: 1Gi}");
    desk.write("here/empty.yaml", "# nothing\n");
    let step =
        "helm: {valuesFiles: [1.yaml, empty.yaml, 2.yaml], values: {token: {memoryLimit: null}}}";
    let scenario = desk.scenario(step).unwrap();
    let Action::Helm(helm) = &scenario.steps[0].action else {
        panic!("{scenario:?}")
    };
    assert_eq!(
        helm.values,
        json!({"token": {"job": "post-hook", "revision": 3, "memoryLimit": null}})
    );
    desk.write("here/2.yaml", "tokn: {}");
    assert!(
        desk.scenario(step)
            .unwrap_err()
            .contains("did you mean `token`?")
    );
}

#[test]
fn a_file_of_manifests_is_read_whole_and_only_within_bounds() {
    let desk = Desk::new();
    let object = |name| format!("{{apiVersion: v1, kind: A, metadata: {{name: {name}}}}}");
    let text = format!(
        "---\n{}\n---\n# none\n---\n{{kind: List, items: [{}]}}\n---\n",
        object("a"),
        object("b")
    );
    desk.write("here/all.yaml", &text);
    let scenario = desk.scenario("apply: {file: all.yaml}").unwrap();
    assert_eq!(
        scenario.steps[0].action.to_string(),
        "apply 2 objects to the tenant cluster"
    );
    assert_eq!(meaning(&scenario.to_yaml()), scenario);

    desk.write("all.yaml", &text);
    desk.write("here/broken.yaml", "a: 1\nb: [\n");
    for (file, why) in [
        ("../all.yaml", "leads out of"),
        ("none.yaml", "cannot find"),
        (".", "not a file"),
        ("broken.yaml", "broken.yaml:"),
    ] {
        let said = desk
            .scenario(&format!("apply: {{file: {file}}}"))
            .unwrap_err();
        assert!(said.contains("a.yaml:3:") && said.contains(why), "{said}");
    }
}
