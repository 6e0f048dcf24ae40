//! Rebuilds the crate when a guest file is added or removed, which `include_dir!` cannot notice.

fn main() {
    println!("cargo::rerun-if-changed=guest");
}
