//! Format-independent reading of transcripts. An agent's [`TranscriptFormat`] parses lines into
//! [`TranscriptEvent`]s, a [`Thread`] aggregates the events of one file, and a [`TranscriptTree`] groups a main
//! thread with its sub-agents.

pub mod calls;
pub mod commands;
pub mod event;
mod failure_tracker;
mod flag_config;
pub mod format;
pub mod lines;
pub mod parser;
mod summary;
mod thread;
mod tree;

pub use commands::{CommandKind, classify_command};
pub use event::{Action, EntryPosition, Outcome, TranscriptEvent};
pub use flag_config::FlagConfig;
pub use format::TranscriptFormat;
pub use thread::Thread;
pub use tree::TranscriptTree;
