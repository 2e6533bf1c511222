//! Each speed figure beside its peer, in one run: `ci/bench`, or `ci/bench WORD...` for some of the lines.

mod clock;
mod growth;
mod measure;
mod rates;
mod upstream;

use std::path::Path;

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Benchmark = (&'static str, fn(&Path));

const OURS: [Benchmark; 8] = [
    ("adapter", rates::adapters),
    ("jobs", rates::jobs),
    ("verdict", rates::verdict),
    ("wire", rates::wire),
    ("growth", growth::cases),
    ("score", growth::score),
    ("program", growth::program),
    ("clock", clock::checks),
];
const OF_UPSTREAM: [Benchmark; 2] = [("upstream", upstream::check), ("sites", upstream::crash_sites)];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let has_checkout = std::env::var_os("CSWON_CHECKOUT").is_some();
    if wanted.is_empty() && !has_checkout {
        eprintln!("The lines on C-SWON's own code are left out, since CSWON_CHECKOUT is not set.");
    }
    let all = || OURS.iter().chain(&OF_UPSTREAM);
    let named =
        |word: &String| all().find(|it| it.0 == word).unwrap_or_else(|| panic!("no line is `{word}`"));
    let chosen: Vec<&Benchmark> = match wanted.is_empty() {
        true => OURS.iter().chain(OF_UPSTREAM.iter().filter(|_| has_checkout)).collect(),
        false => wanted.iter().map(named).collect(),
    };
    let folder = tempfile::tempdir().unwrap();
    println!("| Work | Ours | Beside | Ratio | Goal |\n|---|--:|--:|--:|---|");
    chosen.iter().for_each(|(_, benchmark)| benchmark(folder.path()));
}
