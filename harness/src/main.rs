//! The `muster` program.

fn main() -> std::process::ExitCode {
    muster::run_command(std::env::args_os().skip(1))
}
