//! How a checkout's files differ from the base at one moment, and whether they would merge.

mod change_set;
pub(super) mod comparison;
pub(super) mod conflict_detection;
mod diff;
mod directory_renames;
pub(super) mod files;
pub mod patch;
pub(super) mod snapshot;
pub(super) mod squash;

pub use change_set::{ChangeSet, SQUASH_REFLOG_MESSAGE};
