//! External commands that have a timeout, report their progress and can be cancelled.

mod command;
mod operation;
mod orphan;

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

pub use self::command::ExternalCommand;
pub use self::operation::{Operation, WeakOperation};
pub use self::orphan::OrphanedCommand;

/// How often a wait checks for cancellation and publishes progress. A faster command publishes none.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The time between SIGTERM, on which git deletes its lock files, and SIGKILL.
const TERMINATION_GRACE_PERIOD: Duration = Duration::from_secs(2);

/// Signals the process group that `leader` leads, or `leader` alone if it has not created the group yet.
fn signal_process_group(leader: Pid, signal: Signal) {
    if kill_process_group(leader, signal).is_err() {
        kill_process(leader, signal).ok();
    }
}
