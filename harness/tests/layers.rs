//! The modules form layers, and each imports only from those before it. Inside the largest layers, no files
//! import each other in a circle.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};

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

/// The paths that one file names, leaving out its comments, strings and tests.
struct Paths {
    /// All that `use` brings in, or passes on.
    imported: Vec<String>,
    /// All but those that only stand in a `pub use`.
    needed: BTreeSet<String>,
}

/// The files of a layer, by module path, such as `crate::run::fuzz`.
struct Layer(BTreeMap<String, Paths>);

impl Layer {
    fn new(files: impl IntoIterator<Item = (String, String)>) -> Layer {
        let [ignored, group, import, path] = [
            r#"//.*|'\\?"'|"(?s:\\.|[^"\\])*"|#\[cfg\(test\)\]\nmod \w+ \{(?s:.*)|mod \w+;"#,
            r"([\w:]+)::\{([^{}]*)\}",
            r"(pub\S* )?\buse ([^;]*);",
            r"\.?\w+(::\w+)*",
        ]
        .map(|pattern| Regex::new(pattern).unwrap());
        let spell_out = |group: &Captures| {
            let items = group[2].split(',').map(str::trim).filter(|item| !item.is_empty());
            Vec::from_iter(items.map(|item| format!("{}::{item}", &group[1]).replace("::self", ""))).join(",")
        };
        let paths = |text: &str| Vec::from_iter(path.find_iter(text).map(|it| it.as_str().to_owned()));
        let read = |text: &str| {
            let mut code = ignored.replace_all(text, "").into_owned();
            while group.is_match(&code) {
                code = group.replace_all(&code, spell_out).into_owned();
            }
            let imported = import.captures_iter(&code).flat_map(|it| paths(&it[2]));
            let own =
                import.replace_all(&code, |it: &Captures| it.get(1).map_or(it[2].into(), |_| String::new()));
            Paths {
                imported: imported.filter(|it| it.contains("::")).collect(),
                needed: paths(&own).into_iter().collect(),
            }
        };
        Layer(files.into_iter().map(|(module, text)| (module, read(&text))).collect())
    }

    /// The module that defines what `path` means in `module`.
    fn resolve(&self, module: &str, path: &str) -> String {
        let mut at = module.to_owned();
        for name in path.split("::") {
            let child = format!("{at}::{name}");
            let imported = self.0.get(&at).into_iter().flat_map(|file| &file.imported);
            let import = imported
                .filter(|it| !it.starts_with(&format!("{name}::")))
                .find(|it| it.ends_with(&format!("::{name}")));
            at = match (name, import) {
                ("crate", _) => name.into(),
                ("self", _) => at,
                ("super", _) => at.rsplit_once("::").unwrap().0.into(),
                // A word alone may be a variable, but is never a module.
                _ if at == "crate" || (name != path && self.0.contains_key(&child)) => child,
                (_, Some(import)) => self.resolve(&at, import),
                _ => break,
            };
        }
        at
    }

    /// The shortest circle through each file that is in one.
    fn circles(&self) -> Vec<String> {
        let mut imports = BTreeMap::new();
        for (module, file) in &self.0 {
            let others = file.needed.iter().map(|path| self.resolve(module, path)).filter(|it| it != module);
            imports.insert(module.as_str(), BTreeSet::from_iter(others));
        }
        let mut circles = BTreeMap::new();
        for &start in imports.keys() {
            let (mut trails, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
            while let Some(trail) = trails.pop_front() {
                let Some(next) = imports.get(trail.last().unwrap()) else { continue };
                if next.contains(start) {
                    let shown = format!("{} -> {start}", trail.join(" -> ")).replace("crate::", "");
                    circles.entry(BTreeSet::from_iter(trail)).or_insert(shown);
                    break;
                }
                trails
                    .extend(next.iter().filter(|it| seen.insert(*it)).map(|it| [&trail[..], &[it]].concat()));
            }
        }
        circles.into_values().collect()
    }
}

#[test]
fn no_files_of_a_large_layer_import_each_other_in_a_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/src");
    let read = |file: PathBuf| {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let module = name.to_str().unwrap().trim_end_matches("/mod").replace('/', "::");
        (format!("crate::{module}"), fs::read_to_string(&file).unwrap())
    };
    let mut circles = Vec::new();
    for name in ["targets", "run", "cli"] {
        let files = sources(&root.join(name)).into_iter().map(read);
        let layer = Layer::new(files.filter(|(module, _)| !module.contains("::tests")));
        assert!(layer.0.len() > 5, "only {} files were found in `{name}`", layer.0.len());
        circles.extend(layer.circles());
    }
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn circles_are_found_however_the_imports_are_written() {
    let circles = |top: &str, a: &str, b: &str| {
        let files = [("crate::run", top), ("crate::run::a", a), ("crate::run::b", b)];
        Layer::new(files.map(|(module, text)| (module.into(), text.into()))).circles()
    };
    let between_the_two = ["run::a -> run::b -> run::a"];
    assert_eq!(circles("", "use super::{b::{self, B}};", "crate::run::a::start();"), between_the_two);
    assert_eq!(circles("pub use a::A;", "use super::b::B;", "use crate::run::A;"), between_the_two);
    assert_eq!(circles("pub use a::A; struct Top(A);", "use super::Top;", ""), ["run -> run::a -> run"]);
    assert!(circles("mod a; pub use a::A; struct Top;", "use super::Top;", "").is_empty());
    assert!(
        circles("", "use super::b;", "// super::a\n#[cfg(test)]\nmod tests {\nuse crate::run::a;\n}")
            .is_empty()
    );
}
