//! A repository's set-up script: finding it, trusting it, and running it before the session's program.

mod command;
mod rerun;
mod script;
mod trust;

pub use command::run_script_and_exec;
pub(super) use command::wrap_command;
pub use rerun::preview_session_setup;
pub(super) use rerun::{has_setup_script, select_resume_setup, store_setup_choice};
pub(super) use script::find_commit_setup;
pub(super) use trust::require_trust;
