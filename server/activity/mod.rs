//! Watches the sessions' transcripts, and serves timelines, searches and statistics from them.

pub mod diagnostics;
pub mod directory_scan;
mod parallel;
pub mod report;
mod search;
mod service;
mod session_transcripts;
mod stall;
pub mod timeline;
pub mod trace;
mod transcript_index;
mod watcher;

pub use self::service::ActivityService;
pub use self::session_transcripts::SessionTranscripts;
pub use self::watcher::start_activity_watchers;
