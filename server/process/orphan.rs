//! A command outlives a server that is killed. Its pid file lets the next server wait for it or cancel it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::{Operation, TERMINATION_GRACE_PERIOD, signal_process_group};
use crate::time::Time;

/// A process with the recorded pid is the recorded command if it started within this many seconds of it.
const START_TIME_TOLERANCE_SECONDS: u64 = 5;

#[derive(Serialize, Deserialize)]
pub struct OrphanedCommand {
    pid: u32,
    started: Time,
    description: String,
}

/// Deletes the file when it is dropped.
pub(super) struct PidFile(PathBuf);

impl PidFile {
    /// The command also runs if the file cannot be written, as on a full disk.
    pub(super) fn create(path: PathBuf, pid: Pid, description: &str) -> Self {
        let pid = pid.as_raw_pid().cast_unsigned();
        let command = OrphanedCommand { pid, started: Time::now(), description: description.to_owned() };
        fs::write(&path, serde_json::to_vec(&command).expect("the fields are serializable")).ok();
        Self(path)
    }
}

impl Drop for PidFile {
    fn drop(&mut self) {
        fs::remove_file(&self.0).ok();
    }
}

impl OrphanedCommand {
    /// Returns the command that `pid_file` names, if it is still running.
    pub fn load(pid_file: &Path) -> Option<Self> {
        let command: Self = serde_json::from_slice(&fs::read(pid_file).ok()?).ok()?;
        command.is_running().then_some(command)
    }

    fn is_running(&self) -> bool {
        let Ok(mut system) = System::new() else { return false };
        let pid = sysinfo::Pid::from_u32(self.pid);
        let remove_dead_processes = true;
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[pid]),
            remove_dead_processes,
            ProcessRefreshKind::nothing(),
        );
        system.process(pid).is_some_and(|process| {
            let difference = process.start_time().abs_diff(self.started.millis() / 1000);
            process.status() != ProcessStatus::Zombie && difference <= START_TIME_TOLERANCE_SECONDS
        })
    }

    /// Blocks until the command exits. Terminates it after `timeout`, or if `operation` is cancelled.
    pub fn wait(&self, operation: &Operation, timeout: Duration) {
        let has_exited = || !self.is_running();
        if operation.poll_until(&self.description, timeout, has_exited).is_ok() {
            return;
        }
        let Some(pid) = Pid::from_raw(self.pid.cast_signed()) else { return };
        signal_process_group(pid, Signal::TERM);
        Operation::default().poll_until(&self.description, TERMINATION_GRACE_PERIOD, has_exited).ok();
        kill_process_group(pid, Signal::KILL).ok();
    }
}
