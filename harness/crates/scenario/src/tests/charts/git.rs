//! Charts in a repository's history.

use std::{env, fs, path::Path, process::Command};

use super::{Desk, files};
use crate::Scenario;

fn run(dir: &Path, script: &str) {
    let output = Command::new("sh")
        .args(["-ec", script])
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "EMAIL"].map(|name| (name, "test")))
        .current_dir(dir)
        .output()
        .unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
}

/// `here/repo`, with two releases and a change that is not committed.
fn history() -> Desk {
    let desk = Desk::new();
    desk.write("here/repo/app/Chart.yaml", "1");
    desk.write("here/repo/app-too/Chart.yaml", "library");
    let script = "git init -q; git add .; git commit -qm 1; git tag -am 1 v1; git gc -q
        printf 2 >app/Chart.yaml; mkdir app/charts; ln -s ../../app-too app/charts/library
        git add .; git commit -qm 2; git branch release/2; printf 3 >app/Chart.yaml";
    run(&desk.path("here/repo"), script);
    desk
}

fn at(repository: &str, reference: &str) -> String {
    format!("chart: app, git: {{repository: {repository}, ref: {reference}}}")
}

#[test]
fn each_ref_gives_the_chart_as_it_was_committed() {
    let desk = history();
    let script = "git clone -q --bare . ../bare; git worktree add -q --detach ../linked v1";
    run(&desk.path("here/repo"), script);
    let (first, second) = (
        "Chart.yaml=1",
        "Chart.yaml=2 charts/library/Chart.yaml=library",
    );
    for (repository, reference, chart) in [
        ("repo", "v1", first),
        ("repo", "HEAD~1", first),
        ("repo", "release/2", second),
        ("bare", "release/2", second),
        ("linked", "HEAD", first),
    ] {
        assert_eq!(desk.load(&at(repository, reference), &[]), chart);
    }
    desk.refuses(&at("repo", "v9"), "has no tag, branch or commit `v9`");
    desk.refuses(&at("repo", "--output=x"), "is not a tag");
    desk.refuses(&at("repo/app", "v1"), "not the top of a git repository");
    desk.refuses(&at("repo", "v1").replace("app", "gone"), "has no ./gone");
}

#[test]
fn neither_a_repository_nor_its_links_lead_outside() {
    let desk = history();
    let script = "git clone -q . ../../away; git clone -q --shared ../../away ../borrower
        git -C ../../away worktree add -q ../here/linked
        git clone -q --bare . ../bare; rm -r ../bare/objects/pack
        ln -s ../../../away/.git/objects/pack ../bare/objects/pack
        ln -s ../../a.yaml app/out; git add .; git commit -qm out; git tag out
        rm app/out; ln -s . app/out; git add .; git commit -qm loop";
    run(&desk.path("here/repo"), script);
    for repository in ["../away", "linked"] {
        desk.refuses(
            &at(repository, "v1"),
            "leads out of the scenario's directory",
        );
        assert_eq!(desk.load(&at(repository, "v1"), &["away"]), "Chart.yaml=1");
    }
    desk.refuses(&at("borrower", "v1"), "borrows objects");
    desk.refuses(&at("bare", "v1"), "is not a plain file");
    desk.refuses(&at("repo", "out"), "leads out of the repository");
    desk.refuses(&at("repo", "HEAD"), "form a loop");
}

#[test]
fn a_commit_cannot_name_a_file_that_git_would_not_check_out() {
    let desk = history();
    for name in ["..", ".git"] {
        let script = format!(
            r"holding() {{ printf '040000 tree %s\t%s\n' $1 $2 | git mktree; }}
            git tag -f made $(holding $(holding $(git rev-parse v1:app) {name}) app)"
        );
        run(&desk.path("here/repo"), &script);
        desk.refuses(&at("repo", "made"), "that commit is damaged");
    }
}

#[test]
fn a_repositorys_configuration_is_not_read() {
    let desk = history();
    // Any git that read this would stop, so none can have taken a command from it.
    desk.write("here/repo/.git/config", "[not a configuration");
    assert_eq!(desk.load(&at("repo", "v1"), &[]), "Chart.yaml=1");
}

#[test]
fn the_worked_example_has_a_cell_for_each_release_and_the_bug_in_one() {
    let desk = Desk::new();
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs");
    let example = docs.join("examples/which-releases");
    run(
        &example,
        &format!("sh set-up.sh '{}'", desk.path("here").display()),
    );
    let cells = Scenario::load(&desk.path("here/scenario.yaml")).unwrap();
    let has_bug = |cell: &Scenario| {
        let chart = files(&cell.own_tenant.as_ref().unwrap().chart);
        let has_bug = !chart.contains("tokenGroup: system:bootstrappers:solo");
        format!("{} {has_bug}", cell.name)
    };
    assert_eq!(
        cells.iter().map(has_bug).collect::<Vec<_>>(),
        ["which-releases.v1.0.0 false", "which-releases.v1.1.0 true"]
    );
    let read = |path| fs::read_to_string(path).unwrap();
    assert!(read(docs.join("charts.md")).contains(&read(example.join("scenario.yaml"))));
}
