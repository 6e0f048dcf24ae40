//! A test of your own, on real VMs.

use std::time::Duration;

use muster::{Cause, Error, FaultKind, Group, Guest, Harness, Scenario, Stage, Step, Verdict};

#[test]
fn a_worker_without_its_token_reaches_the_api_and_no_further() -> Result<(), Error> {
    let (cause, budget) = (Cause::BootstrapTokenMissing, Duration::from_secs(90));
    let scenario = Scenario::builder("no-token")
        .with("workers.memory", "1GiB")
        .step(Step::inject(FaultKind::BootstrapTokenMissing))
        .step(Step::start(Group::Workers))
        .step(Step::stuck(Stage::Authenticated, cause, budget))
        .build()?;

    let outcome = Harness::new(Guest::Debian)
        .deadline(Duration::from_secs(25 * 60))
        .out(env!("CARGO_TARGET_TMPDIR"))
        .run(&scenario)?;

    assert_eq!(outcome.verdict(), Verdict::Passed, "{outcome}");
    assert!(outcome.time_to("worker-1", Stage::ApiReached).is_some());
    assert_eq!(outcome.time_to("worker-1", Stage::Registered), None);
    let causes: Vec<_> = outcome.findings().iter().map(|it| it.cause).collect();
    assert_eq!(causes, [cause], "{outcome}");
    Ok(())
}
