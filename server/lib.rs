//! A browser grid of coding agents, each in its own git worktree and PTY.
//!
//! `docs/architecture.md` describes the modules and which may use which.

mod activity;
mod agent;
mod alerts;
#[deny(clippy::disallowed_methods)]
mod api;
#[cfg(test)]
mod architecture_tests;
mod changes;
pub mod cli;
mod config;
mod context;
mod delegate;
mod devices;
mod environment;
mod events;
mod ffi;
mod fs_util;
#[cfg(any(test, feature = "fuzz"))]
#[path = "../tests/fuzz/targets.rs"]
pub mod fuzz;
mod git;
#[deny(clippy::disallowed_methods)]
mod hosts;
mod keeper;
mod keyed_lock;
mod limits;
pub mod model;
mod paths;
mod process;
mod session;
mod state;
mod store;
pub mod terminal;
mod text;
mod threads;
mod time;
mod tmux;
mod transcript;
mod watch;
