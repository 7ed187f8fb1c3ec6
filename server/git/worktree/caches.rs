//! Deciding which ignored directories a removal may delete because a tool can rebuild them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use walkdir::WalkDir;

/// The first bytes of a `CACHEDIR.TAG` file, from the Cache Directory Tagging Specification.
const CACHE_TAG_SIGNATURE: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

const GRADLE_MANIFESTS: &[&str] =
    &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

/// Directory names, and the manifests of which one must be in the parent directory.
const TOOL_DIRECTORIES: &[(&[&str], &[&str])] = &[
    (
        &["node_modules", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".angular"],
        &["package.json"],
    ),
    (&["target"], &["Cargo.toml", "pom.xml", "build.sbt"]),
    (&[".gradle", "build"], GRADLE_MANIFESTS),
    (&[".tox"], &["tox.ini"]),
    (&["_build"], &["mix.exs", "dune-project"]),
    (&[".build"], &["Package.swift"]),
    (&[".dart_tool"], &["pubspec.yaml"]),
    (&[".zig-cache"], &["build.zig"]),
];

/// What venv, virtualenv, uv and installed packages create at the top of a virtual environment.
const VIRTUAL_ENVIRONMENT_ENTRIES: &[&str] = &[
    "pyvenv.cfg",
    "CACHEDIR.TAG",
    ".gitignore",
    ".lock",
    "bin",
    "etc",
    "include",
    "lib",
    "lib64",
    "man",
    "share",
];

const REPOSITORY_MARKERS: &[&str] = &[".git", ".hg", ".jj", ".svn"];

#[derive(Clone, Debug)]
pub enum CachePolicy {
    /// A directory is a cache if its own files or its tool's manifest prove that.
    Detect,
    /// The user's `caches` setting, which replaces detection.
    Names(Vec<String>),
}

impl CachePolicy {
    pub fn from_setting(caches: Option<Vec<String>>) -> Self {
        caches.map_or(Self::Detect, Self::Names)
    }

    /// The caller must also check that git ignores all of `directory`, which is relative to `root`.
    pub(super) fn is_cache(&self, root: &Path, directory: &Path) -> bool {
        let path = root.join(directory);
        let is_selected = match self {
            Self::Detect => has_cache_proof(&path),
            Self::Names(names) => names.iter().any(|name| directory.ends_with(name)),
        };
        is_selected && is_free_of_repositories_and_mounts(root, &path)
    }
}

fn has_cache_proof(directory: &Path) -> bool {
    // `python -m venv DIRECTORY` also accepts a directory that holds the user's files.
    if directory.join("pyvenv.cfg").is_file() {
        return has_only_entries(directory, |name| {
            VIRTUAL_ENVIRONMENT_ENTRIES.iter().any(|entry| name == *entry)
        });
    }
    if directory.ends_with("__pycache__") {
        return has_only_entries(directory, |name| name.as_encoded_bytes().ends_with(b".pyc"));
    }
    let has_manifest = |(names, manifests): &(&[&str], &[&str])| {
        names.iter().any(|name| directory.ends_with(name))
            && manifests.iter().any(|manifest| directory.with_file_name(manifest).is_file())
    };
    has_cache_tag(directory) || TOOL_DIRECTORIES.iter().any(has_manifest)
}

fn has_cache_tag(directory: &Path) -> bool {
    let path = directory.join("CACHEDIR.TAG");
    let mut header = [0; CACHE_TAG_SIGNATURE.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header == CACHE_TAG_SIGNATURE
}

fn has_only_entries(directory: &Path, predicate: impl Fn(&OsStr) -> bool) -> bool {
    let Ok(mut entries) = fs::read_dir(directory) else { return false };
    entries.all(|entry| entry.is_ok_and(|entry| predicate(&entry.file_name())))
}

/// Returns false if any part of `directory` cannot be read.
fn is_free_of_repositories_and_mounts(root: &Path, directory: &Path) -> bool {
    let Ok(device) = root.metadata().map(|metadata| metadata.dev()) else { return false };
    let is_deletable = |entry: walkdir::DirEntry| {
        let is_mount = entry.file_type().is_dir()
            && !entry.path().symlink_metadata().is_ok_and(|metadata| metadata.dev() == device);
        !is_mount && !is_repository_marker(entry.path())
    };
    WalkDir::new(directory).into_iter().all(|entry| entry.is_ok_and(is_deletable))
}

/// Returns whether `path` shows that its parent directory is a repository, bare or not.
pub(super) fn is_repository_marker(path: &Path) -> bool {
    REPOSITORY_MARKERS.iter().any(|marker| path.ends_with(marker))
        || (path.ends_with("HEAD")
            && path.with_file_name("objects").is_dir()
            && path.with_file_name("refs").is_dir())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Creates `files`, each with the cache tag as its content, and classifies `directory`.
    fn is_cache(policy: &CachePolicy, directory: &str, files: &[&str]) -> bool {
        let root = tempfile::tempdir().unwrap();
        for file in files {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, CACHE_TAG_SIGNATURE).unwrap();
        }
        policy.is_cache(root.path(), Path::new(directory))
    }

    #[test]
    fn detection_requires_proof() {
        let cases: &[(&str, &[&str], bool)] = &[
            ("data/target", &["Cargo.toml", "data/target/labels.csv"], false),
            ("target", &["pom.xml", "target/a.class"], true),
            ("node_modules", &["node_modules/a.js"], false),
            ("web/.next", &["web/package.json", "web/.next/a.js"], true),
            ("output", &["output/CACHEDIR.TAG"], true),
            ("env", &["env/pyvenv.cfg", "env/bin/python"], true),
            ("env", &["env/pyvenv.cfg", "env/CACHEDIR.TAG", "env/analysis.py"], false),
            ("__pycache__", &["__pycache__/a.pyc"], true),
            ("__pycache__", &["__pycache__/notes.txt"], false),
            ("target", &["Cargo.toml", "target/fork/.git/HEAD"], false),
            ("target", &["Cargo.toml", "target/a/HEAD", "target/a/objects/b", "target/a/refs/c"], false),
        ];
        for (directory, files, expected) in cases {
            assert_eq!(is_cache(&CachePolicy::Detect, directory, files), *expected, "{files:?}");
        }
    }

    #[test]
    fn a_tag_without_the_signature_is_no_proof() {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("CACHEDIR.TAG"), "x".repeat(100)).unwrap();
        assert!(!has_cache_proof(directory.path()));
    }

    #[test]
    fn the_setting_replaces_detection() {
        let policy = CachePolicy::Names(vec!["dist".to_owned()]);
        assert!(is_cache(&policy, "web/dist", &["web/dist/a.js"]));
        assert!(!is_cache(&policy, "target", &["Cargo.toml", "target/CACHEDIR.TAG"]));
    }
}
