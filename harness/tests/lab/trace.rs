//! muster's own trace.

use std::fs;

use anyhow::Result;

use crate::common::{assert_ends, muster, workspace};

#[test]
fn it_is_shown_when_asked_for_and_always_saved() -> Result<()> {
    const LINE: &str = "lab{scenario=a run=1}:step{line=3}: muster_lab::fault: injecting";
    let dir = workspace("trace")?;
    fs::write(
        dir.join("a.yaml"),
        "name: a\nfrom: nothing\nsteps: [inject: {fault: cni-missing}]",
    )?;
    for (flags, filter, is_shown) in [
        (&[][..], "", false),
        (&["-v"], "", true),
        (&[], "muster_lab=info", true),
    ] {
        let mut run = muster();
        run.args(flags)
            .args(["run", "a.yaml", "--guest=debian", "--accel=tcg"]);
        let out = tempfile::tempdir_in(&dir)?;
        let output = run
            .arg("--out")
            .arg(out.path())
            .env("RUST_LOG", filter)
            .current_dir(&dir)
            .output()?;
        assert_ends(&output, 0, &[]);
        let said = String::from_utf8(output.stderr)?;
        assert_eq!(
            said.contains("muster_lab::fault: injecting"),
            is_shown,
            "{said}"
        );
        let saved = fs::read_to_string(out.path().join("a/trace.log"))?;
        assert!(saved.contains(LINE), "{saved}");
    }
    Ok(())
}
