//! Starting a session's program, for the first time or again.

mod conversations;
mod creation;
mod directory_info;
mod launcher;
mod new_record;
mod queue;
mod request;
mod spawner;
mod start_point;

pub use conversations::list_recent_conversations;
pub use directory_info::get_directory_info;
pub use launcher::Launcher;
pub use queue::LaunchQueue;
pub use spawner::KeeperSpawner;
pub use start_point::preview_setup;
