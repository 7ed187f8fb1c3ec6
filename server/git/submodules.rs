//! Copying submodule commits out of a worktree. They are stored in the worktree's own git directory, which a purge
//! deletes, while the superproject commits that point at them are shared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use git2::{ObjectType, Oid};

use super::{Git, RawPath, as_path, as_text, parse_oid, split_nul_terminated};
use super::{find_git_dir, open_repository};
use crate::process::ExternalCommand;

/// The refs that keep copied commits reachable.
const REF_PREFIX: &str = "refs/agentgrid/submodule";

/// Copies each `(path, commit)` of a submodule of `checkout`, with its nested submodules, into the checkout or bare
/// repository at `destination`.
pub(super) fn copy_submodule_commits(
    git: &Git,
    checkout: &super::Checkout,
    destination: &Path,
    gitlinks: &[(RawPath, Oid)],
) -> Result<()> {
    if gitlinks.is_empty() {
        return Ok(());
    }
    let source = RepositoryPaths { git_dir: checkout.git_dir.clone(), work_tree: checkout.path.clone() };
    let destination =
        RepositoryPaths { git_dir: find_git_dir(destination)?, work_tree: destination.to_owned() };
    let names = source.read_submodule_names(git, "--file", checkout.path.join(".gitmodules"))?;
    for (path, commit) in gitlinks {
        if let Some(name) = names.get(path) {
            copy_commit(
                git,
                &source.locate_submodule(path, name),
                &destination.locate_submodule(path, name),
                *commit,
            )?;
        }
    }
    Ok(())
}

/// The two directories of a repository. Either may be missing.
#[derive(Clone)]
pub(super) struct RepositoryPaths {
    pub git_dir: PathBuf,
    pub work_tree: PathBuf,
}

/// Copies the unpushed submodule commits of `source` that a branch or tag of the superproject has pointed at since
/// `base_commit`.
pub(super) fn copy_referenced_commits(
    git: &Git,
    source: &RepositoryPaths,
    destination: &RepositoryPaths,
    base_commit: &str,
) -> Result<()> {
    if !source.git_dir.join("modules").exists() && !source.work_tree.join(".gitmodules").exists() {
        return Ok(());
    }
    let mut log = source.build_command(git)?;
    log.args(["rev-list", "--ignore-missing", "--branches", "--tags", "--not", base_commit]);
    let commits = log.run()?;
    let mut diff = source.build_command(git)?;
    diff.args(["diff-tree", "--stdin", "-r", "-m", "-z", "--root", "--ignore-submodules=none"]);
    for (path, history) in parse_gitlink_changes(&diff.set_input(commits).run()?) {
        let gitmodules = format!("{}:.gitmodules", history.superproject_commit);
        let names = source.read_submodule_names(git, "--blob", gitmodules)?;
        let Some(name) = names.get(&path) else { continue };
        let submodule = source.locate_submodule(&path, name);
        if !submodule.git_dir.exists() {
            continue;
        }
        let mut list = submodule.build_command(git)?;
        list.args(["rev-list", "--ignore-missing", "--stdin", "--not", "--remotes"]);
        let input: String = history.commits.iter().map(|commit| format!("{commit}\n")).collect();
        let unpushed = as_text(&list.set_input(input.into_bytes()).run()?);
        for commit in unpushed.lines().filter(|commit| history.commits.contains(*commit)) {
            copy_commit(git, &submodule, &destination.locate_submodule(&path, name), parse_oid(commit)?)?;
        }
    }
    Ok(())
}

/// The values that the gitlink at one path has had.
struct GitlinkHistory {
    /// The newest commit that changed the gitlink.
    superproject_commit: String,
    commits: BTreeSet<String>,
}

/// Parses the output of `git diff-tree --stdin -r -z`.
fn parse_gitlink_changes(listing: &[u8]) -> BTreeMap<RawPath, GitlinkHistory> {
    let mut histories = BTreeMap::new();
    let mut superproject_commit = String::new();
    let mut fields = split_nul_terminated(listing);
    while let Some(field) = fields.next().map(as_text) {
        if !field.starts_with(':') {
            superproject_commit = field;
            continue;
        }
        let path = fields.next().unwrap_or_default();
        if let [_, "160000", _, commit, _] = field.split(' ').collect::<Vec<_>>()[..] {
            let history = histories.entry(path.to_owned()).or_insert_with(|| GitlinkHistory {
                superproject_commit: superproject_commit.clone(),
                commits: BTreeSet::new(),
            });
            history.commits.insert(commit.to_owned());
        }
    }
    histories
}

fn copy_commit(
    git: &Git,
    source: &RepositoryPaths,
    destination: &RepositoryPaths,
    commit: Oid,
) -> Result<()> {
    if !source.has_commit(commit)? {
        return Ok(());
    }
    if !destination.git_dir.exists() {
        create_module(git, source, destination)?;
    }
    let mut fetch = destination.build_command(git)?;
    // Only protocol 2 serves a commit that no ref points at.
    fetch.args(["-c", "protocol.version=2", "-c", "protocol.file.allow=always", "fetch", "--quiet"]);
    fetch.args(["--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--update-shallow"]);
    // The source's `core.worktree` may name a missing directory too.
    fetch.arg("--upload-pack=env GIT_WORK_TREE=. git upload-pack");
    fetch.arg(&source.git_dir).arg(format!("{commit}:{REF_PREFIX}/{commit}")).run()?;
    copy_nested_commits(git, source, destination, &commit.to_string())
}

/// Copies the commits of nested submodules that `commit` of `source` points at.
fn copy_nested_commits(
    git: &Git,
    source: &RepositoryPaths,
    destination: &RepositoryPaths,
    commit: &str,
) -> Result<()> {
    let names = source.read_submodule_names(git, "--blob", format!("{commit}:.gitmodules"))?;
    let repository = git2::Repository::open_bare(&source.git_dir)?;
    let tree = repository.find_commit(parse_oid(commit)?)?.tree()?;
    for (path, name) in names {
        if let Ok(gitlink) = tree.get_path(as_path(&path))
            && gitlink.kind() == Some(ObjectType::Commit)
        {
            let nested_source = source.locate_submodule(&path, &name);
            copy_commit(git, &nested_source, &destination.locate_submodule(&path, &name), gitlink.id())?;
        }
    }
    Ok(())
}

/// Creates the git directory that `git submodule update` reuses instead of cloning.
fn create_module(git: &Git, source: &RepositoryPaths, destination: &RepositoryPaths) -> Result<()> {
    let format = source.build_command(git)?.args(["rev-parse", "--show-object-format"]).read_line()?;
    let mut init = git.build_command(&source.git_dir)?;
    init.args(["init", "--quiet", "--bare", &format!("--object-format={format}")]);
    init.arg(&destination.git_dir).run()?;
    // A git directory that is only half configured would be reused as it is.
    let git = git.without_operation();
    destination.build_command(&git)?.args(["config", "core.bare", "false"]).run()?;
    if let Ok(url) = source.build_command(&git)?.args(["config", "remote.origin.url"]).read_line() {
        destination.build_command(&git)?.args(["remote", "add", "--", "origin", &url]).run()?;
    }
    Ok(())
}

impl RepositoryPaths {
    pub fn without_work_tree(git_dir: PathBuf) -> Self {
        Self { work_tree: git_dir.clone(), git_dir }
    }

    /// For commands that use no work tree. `core.worktree` may name a missing directory, which git would refuse.
    pub fn build_command(&self, git: &Git) -> Result<ExternalCommand> {
        let mut command = git.build_command_in_repository(&self.git_dir)?;
        command.env("GIT_WORK_TREE", &self.git_dir);
        Ok(command)
    }

    pub fn has_commit(&self, commit: Oid) -> Result<bool> {
        Ok(self.git_dir.exists() && git2::Repository::open_bare(&self.git_dir)?.odb()?.exists(commit))
    }

    fn locate_submodule(&self, path: &[u8], name: &Path) -> Self {
        let work_tree = self.work_tree.join(as_path(path));
        let git_dir = match open_repository(&work_tree) {
            Ok(repository) if work_tree.join(".git").exists() => repository.path().to_owned(),
            _ => self.git_dir.join("modules").join(name),
        };
        Self { git_dir, work_tree }
    }

    /// Returns the submodule names by path. `option` is `--file` or `--blob`, and `gitmodules` is its value.
    pub fn read_submodule_names(
        &self,
        git: &Git,
        option: &str,
        gitmodules: impl AsRef<std::ffi::OsStr>,
    ) -> Result<BTreeMap<RawPath, PathBuf>> {
        let mut command = self.build_command(git)?;
        command.args(["config", "-z", option]).arg(gitmodules);
        let listing = command.args(["--get-regexp", r"^submodule\..*\.path$"]).run_unchecked()?.stdout;
        let is_contained =
            |path: &[u8]| as_path(path).components().all(|part| matches!(part, Component::Normal(_)));
        let parse_entry = |entry: &[u8]| {
            let newline = memchr::memchr(b'\n', entry)?;
            let name = entry[..newline].strip_prefix(b"submodule.")?.strip_suffix(b".path")?;
            let path = &entry[newline + 1..];
            (is_contained(name) && is_contained(path)).then(|| (path.to_owned(), as_path(name).to_owned()))
        };
        Ok(split_nul_terminated(&listing).filter_map(parse_entry).collect())
    }
}
