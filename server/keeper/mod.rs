//! The keeper: one process per session that owns the PTY and the emulator, and outlives the server.

pub mod binary;
pub mod client;
mod event_writer;
mod flow_control;
mod macos_login;
mod process;
pub mod protocol;
mod pty;
pub mod saved_screen;
mod socket;
mod state;
mod throttle;

pub use process::run;
pub use pty::exec;
