//! Stopping, suspending and removing sessions, and restoring or purging removed ones.

mod archive;
mod remove;
mod removed;
mod stop;
mod suspend;

pub use archive::load_cache_policy;
pub(super) use archive::roll_back_interrupted_removal;
pub use remove::RemovalService;
pub use removed::RemovedSessionStore;
pub(super) use stop::finish_interrupted_stop;
pub use stop::{stop_session, terminate_session};
pub use suspend::{suspend_idle_sessions, suspend_session};
