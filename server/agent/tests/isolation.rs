//! Checks that an agent's name occurs in code only within the agents' directories.

use std::path::Path;

use walkdir::WalkDir;

use super::get_project_path;
use crate::agent::ADAPTERS;

fn is_exempt_file(path: &Path) -> bool {
    let is_in_agent_directory = ADAPTERS
        .iter()
        .any(|adapter| path.starts_with(get_project_path("server/agent").join(adapter.descriptor().name)));
    let relative_path = path.strip_prefix(get_project_path("server")).unwrap();
    is_in_agent_directory
        || relative_path.iter().any(|component| component == "tests" || component == "tests.rs")
}

/// Returns the lines of `source` before its test module, without comments and module declarations.
fn list_code_lines(source: &str) -> impl Iterator<Item = &str> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    code.lines().map(str::trim).filter(|line| !line.starts_with("//") && !line.starts_with("mod "))
}

#[test]
fn no_shared_code_names_an_agent() {
    let mut violations = Vec::new();
    for entry in WalkDir::new(get_project_path("server")) {
        let path = entry.unwrap().into_path();
        if !path.is_file() || is_exempt_file(&path) {
            continue;
        }
        for line in list_code_lines(&std::fs::read_to_string(&path).unwrap()) {
            let code = line.to_lowercase();
            let mut words = code.split(|character: char| !character.is_alphanumeric());
            if words.any(|word| ADAPTERS.iter().any(|adapter| adapter.descriptor().name == word)) {
                violations.push(format!("{}: {line}", path.display()));
            }
        }
    }
    assert_eq!(violations, Vec::<String>::new());
}
