//! What `--help` ends with, and the shell completions.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Exit, Outcome, args::Cli, output::print_verbatim};

pub const MUSTER: &str = "\
Examples:
  muster run                          # the core scenarios
  muster new my-case                  # writes my-case.yaml, to edit
  muster run my-case.yaml --out out   # then open out/report.html
  muster up                           # a lab to look around in, until `muster down`
  muster diagnose --kubeconfig admin.conf

Exit codes: 0 passed, 1 failed, 2 bad input, 3 this host could not decide.";

pub const RUN: &str = "\
Examples:
  muster run missing-bootstrap-token --out out
  muster run hook-backport-matrix.ordinary.legacy   # one cell of a matrix
  muster run healthy-join --repeat 10               # how much the times vary
  muster run my-case.yaml --keep-on-failure         # hold the lab, to look around in it
  muster run out/my-case                            # replay a directory of evidence
  muster run --all --guest talos --accel kvm --talos-version 1.11

Exit codes: 0 passed, 1 failed, 2 bad input, 3 this host could not decide.";

pub const EXPLORE: &str = "\
Examples:
  muster explore --deadline 30m --out out
  muster explore my-chart.yaml --seed 7 --runs 50   # on the lab of your own scenario
  muster explore --fault power-cut --fault reset

Exit codes: 0 nothing found, 1 a schedule failed, 2 bad input, 3 this host could not decide.";

pub const UP: &str = "\
Examples:
  muster up                  # a management cluster, a tenant and a worker that has joined
  muster up --idle           # the same before the worker starts
  muster up out/my-case      # the lab of a recorded run

Standard output gets only the export lines, so that `eval \"$(muster up)\"` sets them.";

pub const LOGS: &str = "\
Examples:
  muster logs -f worker-1
  muster logs control-plane-1 containerd";

pub const SHELL: &str = "\
Examples:
  muster shell worker-1
  muster shell worker-1 -- df -h /var";

pub const INJECT: &str = "\
Examples:
  muster inject bootstrap-token-missing
  muster inject packet-loss percent=20 nodes=worker-1,worker-2";

pub const STEP: &str = "\
Examples:
  muster step 'start: workers'
  muster step 'expect: {reach: ready, within: 2m}'";

pub const DIAGNOSE: &str = "\
Examples:
  muster diagnose out                       # the evidence of a run
  muster diagnose --kubeconfig admin.conf   # a live cluster
  muster diagnose kubelet.log support.zip   # what a bug report has
  muster diagnose -                         # the same from a pipe";

pub const COMPARE: &str = "\
Example:
  muster run healthy-join --repeat 10 --out before
  muster run healthy-join --repeat 10 --out after
  muster compare before after";

pub const REPORT: &str = "\
Examples:
  muster report out --out out           # adds report.html and junit.xml to a report.json
  muster report all/a all/b --out all   # merges two";

pub const COMPLETIONS: &str = "\
Examples:
  muster completions bash > ~/.local/share/bash-completion/completions/muster
  muster completions fish > ~/.config/fish/completions/muster.fish
  muster completions zsh > ~/.zfunc/_muster   # a directory in $fpath";

pub fn completions(shell: Shell) -> Outcome {
    // Into memory, as the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "muster", &mut script);
    print_verbatim(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Passed)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn every_example_is_a_valid_command_line() {
        let muster = Cli::command();
        let helps = muster.get_subcommands().chain([&muster]);
        let helps: Vec<_> = helps
            .filter_map(|it| Some(it.get_after_help()?.to_string()))
            .collect();
        assert_eq!(helps.len(), 12);
        let lines = helps.iter().flat_map(|help| help.lines());
        for example in lines.filter(|line| line.starts_with(' ')) {
            // What is in quotes is one word.
            let words = (example.split('\'').enumerate()).flat_map(|(n, part)| match n % 2 {
                0 => part.split_whitespace().collect::<Vec<_>>(),
                _ => vec![part],
            });
            let words = words.take_while(|word| !["#", ">"].contains(word));
            if let Err(error) = Cli::try_parse_from(words) {
                panic!("{example}: {error}");
            }
        }
    }
}
