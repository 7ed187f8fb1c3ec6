//! File change notifications. Systems allow few watchers, so each one serves many listeners.

mod directories;
pub mod files;

pub use directories::{DirectoryWatcher, Listeners};
