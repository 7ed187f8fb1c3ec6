//! A session's changed files, its unlanded commits and its conflicts with the base, computed from one snapshot.

use std::collections::BTreeMap;

use anyhow::Result;
use git2::{Oid, ReflogEntry};

use super::comparison::Divergence;
use super::diff::{self, FileChange};
use super::directory_renames;
use super::files::FileReader;
use super::snapshot::Snapshot;
use crate::git::base::ResolvedBase;
use crate::git::history::BranchTip;
use crate::git::history::{contains_commit, describe_commits, list_commits};
use crate::git::open_repository;
use crate::git::remote::RemoteBranch;
use crate::git::trees::{InMemoryRepository, Paths, TreeEntry, ignore_missing_objects};
use crate::git::{Base, Checkout, Git, RawPath, abbreviate_oid, as_text, parse_oid};
use crate::model::{ChangeSummary, ChangedFile, CommitSummary, UpdateSource};

/// The reflog message for a branch that has moved to the commit that it was squashed into.
pub const SQUASH_REFLOG_MESSAGE: &str = "commit (squashed into the base)";

pub struct ChangeSet {
    pub(in crate::git) snapshot: Snapshot,
    pub(in crate::git) base: ResolvedBase,
    /// One for each of [`ResolvedBase::list_all_tips`].
    pub(in crate::git) divergences: Vec<Divergence>,
    /// The commit that the files are compared with: the latest merge base among `divergences`.
    pub(in crate::git) merge_base: Oid,
    /// The commits that have not landed, children before parents.
    pub(in crate::git) own_commits: Vec<Oid>,
    /// The current entry of each path that differs from `HEAD`.
    pub(in crate::git) uncommitted: BTreeMap<RawPath, Option<TreeEntry>>,
    /// All paths that differ from the merge base.
    pub(in crate::git) paths: Paths,
    pub(in crate::git) files: Vec<FileChange>,
    pub(in crate::git) renamed_directories: Paths,
    /// Each branch of the base with which a merge would fail, and the conflicting files.
    pub base_conflicts: Vec<(String, Vec<String>)>,
    /// The refs whose movement makes this change set outdated.
    pub base_references: Vec<String>,
    /// Its `conflicts` are empty, since they require a scan of all sessions.
    pub summary: ChangeSummary,
}

impl ChangeSet {
    /// Without a base, the files are compared with the last commit. `None` before the first one.
    pub fn compute(git: &Git, checkout: &Checkout, base: Option<&Base>) -> Result<Option<Self>> {
        Snapshot::capture(git, checkout)?.map(|snapshot| Self::new(snapshot, base)).transpose()
    }

    /// Compares the same snapshot with a base that has moved.
    pub fn recompute(&self, base: Option<&Base>) -> Result<Self> {
        Self::new(self.snapshot.clone(), base)
    }

    fn new(snapshot: Snapshot, base: Option<&Base>) -> Result<Self> {
        let memory_repository = InMemoryRepository::open(&snapshot.checkout.common_dir)?;
        let repository = &memory_repository.0;
        let head = snapshot.head;
        let (resolved_base, start_commit) = match base {
            Some(base) => (base.resolve(repository, &snapshot.config, head)?, parse_oid(&base.commit)?),
            None => (ResolvedBase::from_commit(head), head),
        };
        let mut divergences = Vec::new();
        for tip in resolved_base.list_all_tips(repository) {
            divergences.push(Divergence::find(&memory_repository, &snapshot, tip, start_commit)?);
        }
        let select_later = |left, right| if contains_commit(repository, right, left) { right } else { left };
        let merge_bases = divergences.iter().map(|divergence| divergence.merge_base);
        let merge_base = merge_bases.reduce(select_later).expect("a base has a tip");
        let own_commits = list_commits(repository, &[head], &list_landed_commits(&divergences))?;

        let mut file_reader = FileReader::new(&snapshot, &memory_repository)?;
        let mut uncommitted = BTreeMap::new();
        for path in snapshot.dirty.keys() {
            let entry = file_reader.get_entry(path)?;
            if entry != TreeEntry::find(&file_reader.head_tree, path) {
                uncommitted.insert(path.clone(), entry);
            }
        }
        let uncommitted_paths: Paths = uncommitted.keys().cloned().collect();
        let candidates = &memory_repository.list_changed_paths(merge_base, head)? | &uncommitted_paths;
        let old_tree = memory_repository.build_partial_commit_tree(merge_base, &candidates)?;
        let new_tree =
            memory_repository.build_partial_tree(&candidates, |path| file_reader.get_entry(path))?;
        let files =
            diff::list_file_changes(&file_reader.repository, &old_tree, &new_tree, &uncommitted_paths)?;
        let paths: Paths = files.iter().flat_map(FileChange::list_paths).collect();
        let renamed_directories = directory_renames::list_renamed_directories(
            repository,
            &memory_repository.find_commit_tree(merge_base)?,
            &files,
        );

        let merge_tips = resolved_base.list_merge_tips(repository);
        let mut base_conflicts = Vec::new();
        let mut is_in_base = own_commits.is_empty();
        for divergence in &divergences {
            let own_paths =
                &memory_repository.list_changed_paths(divergence.merge_base, merge_base)? | &paths;
            let forecast = ignore_missing_objects(divergence.forecast_merge(
                &memory_repository,
                &mut file_reader,
                &own_paths,
            ))?;
            is_in_base |= forecast.adds_nothing;
            let mut conflicts = forecast.conflicts;
            conflicts.extend(ignore_missing_objects(divergence.find_rename_conflicts(
                &memory_repository,
                &files,
                &renamed_directories,
            ))?);
            conflicts.sort();
            conflicts.dedup();
            if !conflicts.is_empty() && merge_tips.contains(&divergence.tip) {
                base_conflicts.push((divergence.tip.name.clone(), conflicts));
            }
        }
        drop(file_reader);

        let has_committed = !own_commits.is_empty()
            || divergences.iter().any(|divergence| divergence.squashed.is_some())
            || (head != start_commit
                && contains_authored_commit(&open_repository(&snapshot.checkout.git_dir)?, head));
        let tips: Vec<_> = resolved_base.tips.iter().map(|tip| tip.commit).collect();
        let summary = ChangeSummary {
            revision: abbreviate_oid(old_tree.id()) + &abbreviate_oid(new_tree.id()),
            files: files.len(),
            added: files.iter().map(|file| file.added_lines).sum(),
            removed: files.iter().map(|file| file.removed_lines).sum(),
            uncommitted: uncommitted.len(),
            ahead: own_commits.len(),
            behind: list_commits(repository, &tips, &[head])?.len(),
            merged: uncommitted.is_empty() && is_in_base && has_committed,
            merging: snapshot.merge_head.is_some(),
            stashed: snapshot.branch.as_ref().map_or(0, |branch| count_stash_entries(repository, branch)),
            conflicts: Vec::new(),
        };
        Ok(Self {
            base_references: base.map_or_default(|base| base.list_references(repository, &snapshot.config)),
            snapshot,
            base: resolved_base,
            divergences,
            merge_base,
            own_commits,
            uncommitted,
            paths,
            files,
            renamed_directories,
            base_conflicts,
            summary,
        })
    }

    pub fn get_checkout(&self) -> &Checkout {
        &self.snapshot.checkout
    }

    /// The checked-out branch, or the commit if there is none.
    pub fn get_head_name(&self) -> String {
        self.snapshot.branch.clone().unwrap_or_else(|| abbreviate_oid(self.snapshot.head))
    }

    pub fn get_merge_base(&self) -> String {
        self.merge_base.to_string()
    }

    /// Returns the local branch that a merge moves, if there is one.
    pub fn get_merge_target(&self, base: Option<&Base>) -> Option<String> {
        let target = base?.get_local_branch()?;
        // A pull request needs no local branch.
        (self.base.local.is_some() || base?.get_remote_branch().is_some()).then(|| target.to_owned())
    }

    pub(in crate::git) fn find_push_destination(&self) -> Option<RemoteBranch> {
        RemoteBranch::find_push_destination(&self.snapshot.config, self.snapshot.branch.as_ref()?)
    }

    pub fn get_push_remote(&self) -> Option<String> {
        self.find_push_destination().map(|destination| destination.remote)
    }

    /// Returns the branch that an update merges in: one that conflicts, or else one that has new commits.
    pub(in crate::git) fn select_update_source(&self, repository: &git2::Repository) -> &BranchTip {
        let is_conflicting = |tip: &&BranchTip| self.base_conflicts.iter().any(|(name, _)| *name == tip.name);
        let has_new_commits = |tip: &&BranchTip| !contains_commit(repository, self.snapshot.head, tip.commit);
        let conflicting_tip = self.divergences.iter().map(|divergence| &divergence.tip).find(is_conflicting);
        conflicting_tip.or(self.base.tips.iter().find(has_new_commits)).unwrap_or(&self.base.tips[0])
    }

    /// Returns the name of the branch that an update merges in, and the other branches that it could merge in.
    pub fn list_update_sources(&self) -> Result<(String, Vec<UpdateSource>)> {
        let repository = open_repository(&self.get_checkout().common_dir)?;
        let source = self.select_update_source(&repository);
        Ok((source.name.clone(), self.list_other_sources(&repository, source)?))
    }

    /// Returns the branches of the base, and the pushed branch, that have commits which `HEAD` and `source` lack.
    pub(in crate::git) fn list_other_sources(
        &self,
        repository: &git2::Repository,
        source: &BranchTip,
    ) -> Result<Vec<UpdateSource>> {
        let pushed_tip =
            self.find_push_destination().and_then(|destination| destination.find_tip(repository));
        let mut sources = Vec::new();
        for tip in self.divergences.iter().map(|divergence| &divergence.tip).chain(&pushed_tip) {
            let commit_count =
                list_commits(repository, &[tip.commit], &[self.snapshot.head, source.commit])?.len();
            if commit_count > 0 {
                let is_pushed_branch = pushed_tip.as_ref() == Some(tip);
                sources.push(UpdateSource { branch: tip.name.clone(), commit_count, is_pushed_branch });
            }
        }
        Ok(sources)
    }

    pub fn list_changed_files(&self) -> Vec<ChangedFile> {
        self.files.iter().map(FileChange::to_changed_file).collect()
    }

    pub fn list_excluded_files(&self) -> Vec<String> {
        self.snapshot.excluded.keys().map(|path| as_text(path)).collect()
    }

    /// Returns the files that the session itself has changed since it began, which for a job are not those of its
    /// diff: it may have committed an inherited change, or reverted one.
    pub fn list_edited_files(&self) -> Vec<String> {
        let local_files = &self.snapshot.local_files;
        let paths: Paths =
            self.files.iter().map(|file| file.path.clone()).chain(local_files.list_inherited()).collect();
        let is_edited = |path: &&RawPath| !local_files.is_unmodified_inherited(self.get_checkout(), path);
        paths.iter().filter(is_edited).map(|path| as_text(path)).collect()
    }

    /// Returns commits whose ancestors have all landed.
    pub(in crate::git) fn list_landed_commits(&self) -> Vec<Oid> {
        list_landed_commits(&self.divergences)
    }

    /// Returns the commits that the base lacks, newest first.
    pub fn describe_commits(&self) -> Result<Vec<CommitSummary>> {
        Ok(describe_commits(&open_repository(&self.get_checkout().common_dir)?, &self.own_commits)?.latest)
    }
}

fn list_landed_commits(divergences: &[Divergence]) -> Vec<Oid> {
    divergences.iter().flat_map(Divergence::list_landed_commits).collect()
}

/// Whether `head` contains the last commit that was made in `checkout`, according to its reflog. It does not if the
/// branch has only been fast-forwarded, or was reset to an earlier commit.
fn contains_authored_commit(checkout: &git2::Repository, head: Oid) -> bool {
    const COMMITTING_ACTIONS: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];
    let Ok(reflog) = checkout.reflog("HEAD") else { return false };
    let get_action = |entry: &ReflogEntry| {
        as_text(entry.message_bytes().unwrap_or_default()).split(':').next().unwrap_or_default().to_owned()
    };
    let is_commit =
        |entry: &ReflogEntry| COMMITTING_ACTIONS.iter().any(|action| get_action(entry).starts_with(action));
    // A rebase ends with a `(finish)` entry.
    let last_entry = reflog.iter().find(|entry| is_commit(entry) || get_action(entry).ends_with("(finish)"));
    reflog.iter().any(|entry| is_commit(&entry))
        && last_entry.is_some_and(|entry| contains_commit(checkout, head, entry.id_new()))
}

fn count_stash_entries(repository: &git2::Repository, branch: &str) -> usize {
    // Reading a reflog that does not exist would create it.
    if repository.find_reference("refs/stash").is_err() {
        return 0;
    }
    let prefixes = [format!("WIP on {branch}:"), format!("On {branch}:")];
    let is_from_branch = |entry: &ReflogEntry| {
        let message = entry.message_bytes().unwrap_or_default();
        prefixes.iter().any(|prefix| message.starts_with(prefix.as_bytes()))
    };
    repository.reflog("refs/stash").map_or(0, |reflog| reflog.iter().filter(is_from_branch).count())
}
