//! Builds the web app in `OUT_DIR`, from where the server embeds it.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs, io};

// Declared only for its features; see `[build-dependencies]` in Cargo.toml.
use syn as _;

const MIN_NODE_VERSION: u32 = 26;
const EXCLUDED_DIRECTORIES: [&str; 3] = ["node_modules", "dist", "test"];

fn main() -> io::Result<()> {
    require_node();
    let build_directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("web");
    fs::create_dir_all(&build_directory)?;
    for stale_path in list_sources(&build_directory)? {
        if stale_path.is_dir() { fs::remove_dir_all(stale_path)? } else { fs::remove_file(stale_path)? }
    }
    for source in list_sources(Path::new("web"))? {
        println!("cargo::rerun-if-changed={}", source.display());
        copy_into(&source, &build_directory)?;
    }

    let lock = fs::read("web/package-lock.json")?;
    let installed = build_directory.join("node_modules/installed-lock.json");
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        run_npm(&build_directory, &["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
        fs::write(installed, lock)?;
    }
    run_npm(&build_directory, &["run", "build"]);
    Ok(())
}

fn require_node() {
    let version = Command::new("node")
        .args(["-p", "parseInt(process.versions.node)"])
        .env_remove("FORCE_COLOR")
        .output();
    let major = version.ok().and_then(|output| String::from_utf8_lossy(&output.stdout).trim().parse().ok());
    if major < Some(MIN_NODE_VERSION) {
        exit_with_error(&format!(
            "building agentgrid needs Node.js {MIN_NODE_VERSION} or later, with npm: https://nodejs.org"
        ));
    }
}

fn list_sources(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !EXCLUDED_DIRECTORIES.iter().any(|name| path.ends_with(name)));
    Ok(paths)
}

fn copy_into(source: &Path, directory: &Path) -> io::Result<()> {
    let target = directory.join(source.file_name().expect("a listed entry has a name"));
    if !source.is_dir() {
        return fs::copy(source, target).map(drop);
    }
    fs::create_dir(&target)?;
    list_sources(source)?.iter().try_for_each(|entry| copy_into(entry, &target))
}

fn run_npm(directory: &Path, arguments: &[&str]) {
    match Command::new("npm").args(arguments).current_dir(directory).stdout(io::stderr()).status() {
        Ok(status) if status.success() => {}
        Ok(status) => {
            eprintln!("`npm {}` failed: {status}", arguments.join(" "));
            exit(1);
        }
        Err(error) => exit_with_error(&format!("building agentgrid needs npm, which did not start: {error}")),
    }
}

fn exit_with_error(message: &str) -> ! {
    println!("cargo::error={message}");
    exit(0)
}
