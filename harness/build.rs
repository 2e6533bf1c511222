//! Rebuilds when an embedded folder gains or loses a file, which `include_dir` cannot notice by itself.

fn main() {
    for folder in ["vectors/pelion", "vectors/cswon", "vectors/wire", "scenarios"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
