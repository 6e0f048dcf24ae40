//! Files with a matrix, and steps with conditions.

use muster_core::Guest;

use super::Scenario;

#[test]
fn each_cell_gets_its_values_its_name_and_its_own_steps() {
    let text = "name: m
about: $version costs $5 and $versions
matrix: {version: [1.10, 1.11], count: [1, 2]}
talosVersion: $version
workers: {count: $count}
steps:
  - start: workers
  - {when: {count: '2', version: [1.10]}, expect: {reach: booted, nodes: worker-2, within: 1s}}
  - {unless: {count: [2], guest: debian}, expect: {reach: ready, within: 1s}}";
    let cells = Scenario::parse_all(text, "f").unwrap();
    let summary = |cell: &Scenario| {
        let lines = |guest| {
            cell.steps_on(guest)
                .map(|step| step.line)
                .collect::<Vec<_>>()
        };
        let (minor, count) = (cell.talos_version.unwrap().minor(), cell.workers.count);
        format!("{} {minor} {count} {:?}", cell.name, Guest::ALL.map(lines))
    };
    assert_eq!(
        cells.iter().map(summary).collect::<Vec<_>>(),
        [
            "m.1.10.1 10 1 [[7, 9], [7, 9]]",
            "m.1.10.2 10 2 [[7, 8], [7, 8, 9]]",
            "m.1.11.1 11 1 [[7, 9], [7, 9]]",
            "m.1.11.2 11 2 [[7], [7, 9]]",
        ]
    );
    assert_eq!(
        cells[0].about.as_deref(),
        Some("1.10 costs $5 and $versions")
    );
}
