//! Removed sessions and disk usage.

use serde::{Deserialize, Serialize};

use super::{ApiError, MatchKind, Millis, SessionId, remote, resolve_by_id_or_name};

/// What removing a session would save and drop.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct RemovalPlan {
    pub unmerged_commits: usize,
    pub uncommitted_files: usize,
    /// Ignored files and directories, which are saved too.
    pub ignored: Vec<String>,
    // Ignored paths that count as caches, which are deleted instead of saved.
    pub caches: Vec<String>,
}

/// A process that stopping a session would end, other than the session's program.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct RunningCommand {
    pub pid: u32,
    pub command: String,
}

/// A session that can be restored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[cfg_attr(test, ts(rename = "Removed"))]
pub struct RemovedSession {
    pub id: SessionId,
    pub name: String,
    pub agent: String,
    pub repo: Option<String>,
    pub branch: Option<String>,
    // When it was removed.
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub removed: Millis,
    // The cache paths that the removal deleted instead of saving.
    pub dropped_caches: Vec<String>,
}

/// What exists only in a removed session's saved work. The path of a directory ends with a slash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct PurgeLoss {
    /// Tracked files with staged or unstaged changes.
    pub uncommitted: Vec<String>,
    /// Tracked files that differ from git's copy because of a filter, which may have left out a part.
    #[serde(default)]
    pub filtered: Vec<String>,
    pub untracked: Vec<String>,
    pub ignored: Vec<String>,
    /// Repositories inside the worktree, other than its submodules.
    pub repositories: Vec<String>,
    /// The abbreviated id and the subject of each commit that no branch or tag holds.
    pub commits: Vec<String>,
    /// The names of the files that were pasted or dropped on the tile.
    #[serde(default)]
    pub uploads: Vec<String>,
    /// Why the lists may be incomplete.
    pub error: Option<String>,
}

/// A removed session with what purging it deletes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct PurgePlan {
    #[serde(flatten)]
    pub removal: RemovedSession,
    #[serde(default)]
    pub lost: PurgeLoss,
}

impl RemovedSession {
    /// `sessions` are those of one machine, the latest first. A name selects the latest session that had it.
    pub fn find<'a>(sessions: &'a [Self], query: &str) -> Result<&'a Self, ApiError> {
        let latest = sessions.iter().find(|session| session.name == query).map(|session| &session.id);
        let candidates =
            sessions.iter().filter(|session| session.name != query || Some(&session.id) == latest);
        resolve_by_id_or_name(query, "removed session", candidates, |session| {
            (session.id.0.clone(), MatchKind::classify(query, &session.id.0, &session.name))
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[cfg_attr(test, ts(rename = "DiskUse"))]
pub struct DiskUsage {
    pub id: SessionId,
    pub name: String,
    pub removed: bool,
    /// Whether tidying would remove it.
    #[serde(rename = "tidy")]
    pub is_removable: bool,
    pub bytes: u64,
}
