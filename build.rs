//! Rebuilds when a shipped card or bundle changes, since both are embedded in the binary.

fn main() {
    println!("cargo::rerun-if-changed=analyses");
    println!("cargo::rerun-if-changed=surrogates");
}
