//! Creating, archiving, restoring and deleting the worktrees of sessions.

pub(super) mod archive;
pub(super) mod branch;
pub(super) mod caches;
pub(super) mod create;
pub(super) mod ignored;
mod included;
mod inherited;
pub(super) mod loss;
pub(super) mod managed;
pub(super) mod pin;
mod prune;
pub(super) mod restore;
pub(super) mod rollback;
