//! Local sessions. An actor owns each session's state, and the [`SessionRegistry`] lists their handles.
//!
//! A task that needs several locks takes them in this order:
//!
//! 1. the session's worktree lock;
//! 2. its input lock, or its archive lock in [`RemovedSessionStore`];
//! 3. the admission lock in [`LaunchQueue`], or the lock of the [`NameAllocator`].
//!
//! A creation and a restore take the worktree lock last. They do so before they register the session, so no other
//! task can hold it.

mod actor;
mod allocator;
mod handle;
pub mod input;
pub mod launch;
mod layout;
mod load;
mod locks;
mod observation;
mod permissions;
pub mod processes;
mod record;
mod recovery;
mod registry;
pub mod setup;
mod snapshot;
pub mod teardown;

pub use allocator::NameAllocator;
pub use handle::SessionHandle;
pub use launch::{KeeperSpawner, LaunchQueue, Launcher};
pub use layout::{LayoutStore, check_state_format, get_order_index};
pub use load::list_load_errors;
pub use locks::{OperationKind, WorktreeGuard};
pub use permissions::CallerPermissions;
pub use record::SessionRecord;
pub use recovery::recover_sessions;
pub use registry::{CHANGE_CHANNEL_CAPACITY, SessionRegistry};
pub use snapshot::{Change, SessionSnapshot};
pub use teardown::{RemovalService, RemovedSessionStore};
