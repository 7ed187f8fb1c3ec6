//! Checks the rules for the server's modules that `docs/architecture.md` states.

mod source_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use self::source_tree::{ItemPath, ReferenceKind, SourceTree};

/// The emulator is one state machine, whose methods are grouped in files by the kind of escape sequence.
const EMULATOR_PREFIX: &str = "terminal::";
/// `ApiError` is recursive: it contains each module's error type, and their variants contain it as their cause.
const ERROR_TYPES_PREFIX: &str = "model::errors::";

static SERVER: LazyLock<SourceTree> =
    LazyLock::new(|| SourceTree::parse(&Path::new(env!("CARGO_MANIFEST_DIR")).join("server")));

/// Returns the names in the table of modules, highest layer first.
fn list_documented_modules() -> Vec<&'static str> {
    let (_, text) = include_str!("../../docs/architecture.md").split_once("## Modules\n").unwrap();
    let table_rows =
        text.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    table_rows.filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect()
}

/// Returns a description of each reference to a top-level module that precedes the referring one in `layers`.
fn find_layer_violations(tree: &SourceTree, layers: &[&str]) -> BTreeSet<String> {
    let get_layer =
        |path: &ItemPath| layers.iter().position(|name| path.first().is_some_and(|first| first == name));
    let mut violations = BTreeSet::new();
    for (module_path, file) in &tree.files {
        for (target, kind) in &file.references {
            // A test may combine layers, as the agents' dialog tests do with the reducer.
            if *kind != ReferenceKind::Test
                && let Some(layer) = get_layer(module_path)
                && get_layer(target).is_some_and(|target_layer| target_layer < layer)
            {
                violations.insert(format!("{} uses {}", module_path.join("::"), target[0]));
            }
        }
    }
    violations
}

/// Returns a description of each type that has an inherent `impl` outside the file that defines it.
fn find_scattered_impls(tree: &SourceTree) -> BTreeSet<String> {
    let mut violations = BTreeSet::new();
    for (module_path, file) in &tree.files {
        for type_path in &file.implemented_types {
            if tree.resolve(type_path).is_none_or(|(defining_module, _)| defining_module != *module_path) {
                violations.insert(format!(
                    "{} implements {}",
                    module_path.join("::"),
                    type_path.last().unwrap()
                ));
            }
        }
    }
    violations
}

/// Returns one cycle for each back edge among the entries of each directory. A subdirectory is one entry, and
/// `mod.rs` is another. Re-exports are followed to the defining file, and are not edges themselves.
fn find_import_cycles(tree: &SourceTree) -> BTreeSet<String> {
    let mut graph: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (module_path, file) in &tree.files {
        for (path, kind) in &file.references {
            // A path that names only a module is not an edge, since each use of one of its items is.
            if *kind == ReferenceKind::Code
                && let Some((target, Some(_))) = tree.resolve(path)
                && target != *module_path
            {
                let depth = module_path.iter().zip(&target).take_while(|(left, right)| left == right).count();
                let get_entry = |path: &ItemPath| path[..path.len().min(depth + 1)].join("::");
                let format_entry =
                    |path: &ItemPath| get_entry(path) + if path.len() == depth { "::mod" } else { "" };
                graph.entry(format_entry(module_path)).or_default().insert(format_entry(&target));
            }
        }
    }
    let mut cycles = BTreeSet::new();
    let mut visited = BTreeSet::new();
    for node in graph.keys() {
        collect_cycles(&graph, &[node], &mut visited, &mut cycles);
    }
    cycles
}

/// One step of a depth-first search. `route` is the path from the starting node to the current one.
fn collect_cycles<'a>(
    graph: &'a BTreeMap<String, BTreeSet<String>>,
    route: &[&'a str],
    visited: &mut BTreeSet<&'a str>,
    cycles: &mut BTreeSet<String>,
) {
    let (node, ancestors) = route.split_last().expect("the route includes the current node");
    if let Some(index) = ancestors.iter().position(|ancestor| ancestor == node) {
        cycles.insert(route[index..].join(" -> "));
    } else if visited.insert(node) {
        for successor in graph.get(*node).into_iter().flatten() {
            collect_cycles(graph, &[route, &[successor]].concat(), visited, cycles);
        }
    }
}

fn assert_only_exempt(mut violations: BTreeSet<String>, exempt_prefixes: &[&str]) {
    violations.retain(|violation| !exempt_prefixes.iter().any(|prefix| violation.starts_with(prefix)));
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn the_architecture_lists_every_top_level_module() {
    let mut expected: Vec<_> =
        SERVER.files.keys().filter(|path| path.len() == 1).map(|path| path[0].as_str()).collect();
    expected.retain(|name| *name != "architecture_tests");
    let mut documented = list_documented_modules();
    documented.sort_unstable();
    assert_eq!(documented, expected);
}

#[test]
fn each_module_uses_only_those_below_it() {
    assert_eq!(find_layer_violations(&SERVER, &list_documented_modules()), BTreeSet::new());
}

#[test]
fn a_type_is_implemented_only_in_the_file_that_defines_it() {
    assert_only_exempt(find_scattered_impls(&SERVER), &[EMULATOR_PREFIX]);
}

#[test]
fn no_directory_has_an_import_cycle() {
    assert_only_exempt(find_import_cycles(&SERVER), &[EMULATOR_PREFIX, ERROR_TYPES_PREFIX]);
}

#[test]
fn each_check_finds_a_violation_in_a_sample_crate() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join("low")).unwrap();
    for (path, source) in [
        ("lib.rs", "mod high; mod low;"),
        ("high.rs", "pub fn run() {}"),
        ("low/mod.rs", "mod left; mod right; pub use left::*; pub use right::Right;"),
        ("low/left.rs", "use super::Right; pub struct Left; impl Left {} impl Right {}"),
        ("low/right.rs", "pub struct Right(crate::low::Left); fn call() { vec![crate::high::run()]; }"),
    ] {
        std::fs::write(directory.path().join(path), source).unwrap();
    }
    let tree = SourceTree::parse(directory.path());
    assert_eq!(Vec::from_iter(find_layer_violations(&tree, &["high", "low"])), ["low::right uses high"]);
    assert_eq!(Vec::from_iter(find_scattered_impls(&tree)), ["low::left implements Right"]);
    assert_eq!(Vec::from_iter(find_import_cycles(&tree)), ["low::left -> low::right -> low::left"]);
}
