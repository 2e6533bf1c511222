//! The modules form layers, and each imports only from those before it.

use std::fs;
use std::path::{Path, PathBuf};

/// `docs/architecture.md` lists them in this order.
const LAYERS: [&str; 24] = [
    "text",
    "json",
    "model",
    "bittensor",
    "subnet",
    "protocols",
    "judge",
    "plan",
    "fuzz",
    "error",
    "interrupt",
    "files",
    "process",
    "record",
    "suite",
    "mock",
    "targets",
    "config",
    "run",
    "report",
    "certificate",
    "manual",
    "benchmark",
    "cli",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.into())),
    }
}

/// The top-level modules that a file names, which lies `depth` modules below the crate's root.
fn imports(text: &str, depth: usize) -> Vec<&str> {
    let roots = ["crate::".into(), "super::".repeat(depth)];
    let paths = roots.iter().flat_map(|root| text.split(root.as_str()).skip(1)).collect::<Vec<_>>();
    let words = |text| str::split(text, |c: char| !c.is_alphanumeric() && c != '_');
    let named = paths.into_iter().flat_map(|path| match path.strip_prefix('{') {
        Some(group) => words(group.split(';').next().unwrap()).collect(),
        None => Vec::from_iter(words(path).next()),
    });
    named.filter(|name| LAYERS.contains(name)).collect()
}

fn rank(module: &str) -> usize {
    LAYERS.iter().position(|layer| *layer == module).unwrap_or_else(|| panic!("`{module}` has no layer"))
}

#[test]
fn no_module_imports_from_a_later_layer() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/src");
    let (mut seen, mut against) = (0, Vec::new());
    for file in sources(&root) {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let modules: Vec<&str> =
            name.iter().map(|it| it.to_str().unwrap()).filter(|it| *it != "mod").collect();
        assert!(
            name.parent().unwrap().iter().all(|folder| folder != "target"),
            "many tools skip a folder named `target`"
        );
        if ["lib", "main"].contains(&modules[0]) {
            continue;
        }
        for import in imports(&fs::read_to_string(&file).unwrap(), modules.len()) {
            seen += 1;
            if rank(import) > rank(modules[0]) {
                against.push(format!("{} imports `{import}`", name.display()));
            }
        }
    }
    assert!(seen > 500, "only {seen} imports were found");
    assert!(against.is_empty(), "{against:#?}");
}

#[test]
fn imports_are_found_however_they_are_written() {
    let text =
        "use crate::{files, run::Tally};\nuse super::super::cli;\nuse super::mock;\ncrate::report::write();";
    assert_eq!(imports(text, 2), ["files", "run", "report", "cli"]);
}

#[test]
fn the_manual_lists_the_layers_in_their_order() {
    let page = include_str!("../../docs/architecture.md");
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split(" | ").next());
    let listed = rows.flat_map(|names| names.split(['`', '/', '.'])).filter(|name| LAYERS.contains(name));
    assert_eq!(listed.take(LAYERS.len()).collect::<Vec<_>>(), LAYERS);
}
