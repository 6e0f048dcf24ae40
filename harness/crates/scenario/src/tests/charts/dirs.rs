//! Charts on the disk, and the bounds of a scenario's directory.

use std::fs::File;

use super::Desk;

#[test]
fn a_dir_is_read_whole_with_the_links_that_stay_inside() {
    let desk = Desk::new();
    desk.write("here/app/Chart.yaml", "a");
    desk.write("here/app/.git/config", "left out");
    desk.write("here/library/Chart.yaml", "b");
    desk.link("here/app/charts/library", "../../library");
    let whole = "Chart.yaml=a charts/library/Chart.yaml=b";
    assert_eq!(desk.load("chart: ./library/../app/", &[]), whole);
}

#[test]
fn nothing_outside_is_read_unless_the_command_line_allows_it() {
    let desk = Desk::new();
    desk.write("here-too/Chart.yaml", "b");
    desk.write("here/app/Chart.yaml", "a");
    desk.link("here/app/values.yaml", "../../here-too/Chart.yaml");
    desk.link("here/alias", "../here-too");
    let absolute = desk.path("here-too").display().to_string();
    for path in ["../here-too", &absolute, "alias", "app"] {
        let keys = format!("chart: {path}");
        desk.refuses(&keys, "leads out of the scenario's directory");
        assert!(desk.load(&keys, &["here-too"]).ends_with(".yaml=b"));
    }
}

#[test]
fn what_is_no_chart_or_would_never_end_is_refused() {
    let desk = Desk::new();
    for chart in ["loop", "pipe", "huge"] {
        desk.write(&format!("here/{chart}/Chart.yaml"), "");
    }
    desk.link("here/loop/again", ".");
    let (pipe, mode) = (desk.path("here/pipe/values.yaml"), rustix::fs::Mode::RUSR);
    rustix::fs::mkfifoat(rustix::fs::CWD, pipe, mode).unwrap();
    let sparse = File::create(desk.path("here/huge/data")).unwrap();
    sparse.set_len(1 << 30).unwrap();
    desk.refuses("chart: absent", "cannot find");
    desk.refuses("chart: .", "it has no Chart.yaml");
    desk.refuses("chart: a.yaml", "neither a directory nor a .tgz");
    desk.refuses("chart: loop", "form a loop");
    desk.refuses("chart: pipe", "neither a file nor a directory");
    desk.refuses("chart: huge", "128MiB");
}
