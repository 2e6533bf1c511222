//! Builds the preloaded library, which the crate embeds. Cargo cannot make one crate's output another's input.

use std::io::{Error, Result};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const TARGETS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];
const OPTIONS: [&str; 6] = [
    "--edition=2024",
    "--crate-type=cdylib",
    "-Cpanic=abort",
    "-Cforce-unwind-tables",
    "-Copt-level=2",
    "-Cstrip=symbols",
];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=preload");
    println!("cargo::rerun-if-changed=src/page.rs");
    let given = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let set = |name| given(name).expect("cargo sets it");
    let library = PathBuf::from(set("OUT_DIR")).join("clock.so");
    if !TARGETS.contains(&&*set("TARGET")) {
        return fs::write(library, "");
    }
    // Under `cargo clippy` the wrapper lints this library too.
    let mut words = given("RUSTC_WORKSPACE_WRAPPER").into_iter().chain([set("RUSTC")]);
    let mut rustc = Command::new(words.next().expect("there is a compiler"));
    rustc.args(words).args(OPTIONS).args(["--crate-name=clock", "--target", &set("TARGET")]);
    rustc.args(given("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let status = rustc.args(["-Clto", "preload/lib.rs", "-o"]).arg(library).status()?;
    status.success().then_some(()).ok_or(Error::other("the preloaded library does not build"))
}
