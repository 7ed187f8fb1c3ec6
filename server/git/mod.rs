//! git2 reads objects and refs. The `git` program does whatever touches an index or a working tree.
//!
//! All calls block, so they belong on a blocking thread.

mod base;
mod changeset;
mod checkout;
mod checkout_lookup;
mod command;
mod config;
mod history;
mod hooks;
mod land;
mod local_files;
mod lock;
mod raw;
mod ref_storage;
mod remote;
mod repository;
mod submodule_checkout;
mod submodules;
mod trees;
pub mod watch_paths;
mod worktree;

pub use base::Base;
pub use changeset::conflict_detection::ConflictCache;
pub use changeset::{ChangeSet, patch};
pub use checkout::Checkout;
pub use command::Git;
pub use hooks::Hooks;
pub use land::{CheckoutUpdate, LandContext, Plan, execute_plan, fetch_base};
use raw::{
    RawPath, abbreviate_oid, as_path, as_text, find_git_dir, format_branch_ref, open_repository, parse_oid,
    split_nul_terminated,
};
pub use remote::RemoteBranch;
pub use repository::{Repository, read_head_name};
pub use worktree::archive::WorktreeArchive;
pub use worktree::branch::{delete_stale_branch_settings, has_branch};
pub use worktree::caches::CachePolicy;
pub use worktree::create::{WorktreeSource, create_worktree};
pub use worktree::ignored::IgnoredPaths;
pub use worktree::loss::find_purge_loss;
pub use worktree::managed::Worktree;
pub use worktree::pin::pin_worktree;
pub use worktree::restore::{check_restore_paths, restore_worktree};
pub use worktree::rollback::{delete_unused_branch, delete_unused_worktree};
