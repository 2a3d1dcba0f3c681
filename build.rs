//! `include_dir!` cannot tell Cargo that a file was added, so this does.

fn main() {
    println!("cargo::rerun-if-changed=scenarios");
}
