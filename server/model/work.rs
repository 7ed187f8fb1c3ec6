//! A session's changes and its conflicts.

use serde::{Deserialize, Serialize};

use super::SessionId;

/// How a checkout differs from its base, kept current.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct ChangeSummary {
    /// Differs whenever the changes do. Committing them does not change it.
    pub revision: String,
    // The numbers of changed files, added lines and removed lines.
    pub files: usize,
    pub added: usize,
    pub removed: usize,
    /// How many files differ from the last commit.
    pub uncommitted: usize,
    /// Commits that the base lacks, and commits of the base that it lacks.
    pub ahead: usize,
    pub behind: usize,
    /// It has made commits, and the base holds all of its work.
    pub merged: bool,
    /// A merge is begun and not committed.
    pub merging: bool,
    /// Its branch's entries in the stash that all worktrees share.
    pub stashed: usize,
    pub conflicts: Vec<Conflict>,
}

impl ChangeSummary {
    pub fn list_flag_names(&self) -> impl Iterator<Item = String> {
        let flags = [("conflict", !self.conflicts.is_empty()), ("stash", self.stashed > 0)];
        flags.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.to_owned())
    }
}

/// A merge that would fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Conflict {
    /// Two sessions, or one that conflicts with `base`.
    pub sessions: Vec<SessionId>,
    pub base: Option<String>,
    pub files: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Changes {
    pub work: ChangeSummary,
    /// The commit that the files are compared with.
    pub merge_base: String,
    /// The local branch that a merge goes into, unless another is named.
    pub target: Option<String>,
    /// The branch that the base currently is: the named one, or its upstream or local counterpart.
    pub base: Option<String>,
    /// The other branches that have commits which the session lacks.
    pub other_sources: Vec<UpdateSource>,
    /// The remote that a push goes to.
    pub remote: Option<String>,
    /// The latest of the commits that the base lacks, newest first.
    pub commits: Vec<CommitSummary>,
    pub files: Vec<ChangedFile>,
    /// Files that differ from the last commit but are not the session's work, and so are never committed.
    pub excluded_files: Vec<String>,
    /// The submodules with uncommitted edits, which `files` cannot show.
    pub edited_submodules: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[cfg_attr(test, ts(rename = "CommitLine"))]
pub struct CommitSummary {
    pub id: String,
    pub subject: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct ChangedFile {
    /// Names the file in requests, also when its path is not UTF-8.
    pub key: String,
    /// Differs whenever its diff does.
    pub revision: String,
    pub path: String,
    /// Present for a rename.
    pub old_path: Option<String>,
    pub status: FileStatus,
    pub content: Content,
    pub added: usize,
    pub removed: usize,
    pub uncommitted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text,
    Binary,
    /// The file exceeds the size limit for a diff.
    TooLarge,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct FileDiff {
    /// Such as `100644 → 100755`, if the mode changed.
    pub mode: Option<String>,
    pub hunks: Vec<Hunk>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Hunk {
    pub header: String,
    pub old_start: u32,
    pub new_start: u32,
    /// Each starts with `+`, `-`, a space, or `\` for a missing last line break.
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Old,
    New,
}

/// A branch that an update can merge in when [`LandRequest::into`] names it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct UpdateSource {
    pub branch: String,
    /// How many of its commits the session and its base lack.
    pub commit_count: usize,
    /// Whether it is the session's own branch on the remote.
    pub is_pushed_branch: bool,
}
