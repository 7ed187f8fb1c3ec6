//! Finding and terminating every process of a session.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

use super::handle::SessionHandle;
use crate::keeper::client::SUBCOMMAND;
use crate::model::{ApiError, RunningCommand, SessionId};
use crate::paths::{BINARY_VARIABLE, HOME_VARIABLE, SESSION_VARIABLE, StatePaths};
use crate::text::truncate_line;
use crate::threads::run_blocking;

/// The time between SIGTERM and SIGKILL.
const SIGTERM_GRACE_PERIOD: Duration = Duration::from_secs(2);
/// The time that processes get to exit after SIGKILL.
const SIGKILL_TIMEOUT: Duration = Duration::from_secs(5);
/// Only a parent can wait for a process, so the process table is polled.
const POLL_INTERVAL: Duration = Duration::from_millis(15);

const MAX_COMMAND_CHARACTERS: usize = 200;

/// Which of a program's descendants count as the program itself.
#[derive(Clone, Copy)]
enum ProgramScope {
    /// A shell gives each command a process group of its own.
    ProcessGroup,
    /// An agent's MCP servers may have their own process groups, and its commands have their own process sessions.
    ProcessSession,
}

impl ProgramScope {
    fn get_leader(self, pid: Pid) -> Option<Pid> {
        let pid = Some(rustix::process::Pid::from_raw(pid.as_u32().cast_signed())?);
        let leader = match self {
            Self::ProcessGroup => rustix::process::getpgid(pid),
            Self::ProcessSession => rustix::process::getsid(pid),
        };
        Some(Pid::from_u32(leader.ok()?.as_raw_pid().cast_unsigned()))
    }
}

/// Returns what a stop would terminate besides the session's program: its running commands and detached processes.
pub async fn list_running_commands(
    paths: &StatePaths,
    handle: &SessionHandle,
) -> Result<Vec<RunningCommand>, ApiError> {
    let snapshot = handle.get_snapshot();
    let scope = match snapshot.record.get_adapter() {
        Some(_) => ProgramScope::ProcessSession,
        None => ProgramScope::ProcessGroup,
    };
    let process_tree = ProcessTree::new(paths, &handle.id)?;
    run_blocking(move || Ok(process_tree.list_commands(scope, snapshot.session.status.live))).await
}

/// The processes of one session, without its keeper. All methods block.
pub struct ProcessTree {
    session_directory: PathBuf,
    binaries_directory: PathBuf,
    /// The `NAME=VALUE` entries that the session's processes inherit.
    environment_markers: [OsString; 2],
    system: System,
}

pub struct ProcessInfo {
    pub pid: u32,
    pub parent_pid: Option<u32>,
    pub group_id: Option<u32>,
    pub state: String,
    pub cpu_ms: u64,
    pub command: String,
}

impl ProcessTree {
    pub fn new(paths: &StatePaths, id: &SessionId) -> Result<Self> {
        let format_entry = |name: &str, value: &OsStr| [name.as_ref(), value].join(OsStr::new("="));
        Ok(Self {
            session_directory: paths.session(id).0,
            binaries_directory: paths.binaries(),
            environment_markers: [
                format_entry(SESSION_VARIABLE, id.0.as_ref()),
                format_entry(HOME_VARIABLE, paths.root.as_ref()),
            ],
            system: System::new()?,
        })
    }

    /// Returns the processes, oldest first.
    pub fn list_processes(mut self) -> Vec<ProcessInfo> {
        let members = self.scan_members();
        let describe = |process: &Process| ProcessInfo {
            pid: process.pid().as_u32(),
            parent_pid: process.parent().map(Pid::as_u32),
            group_id: ProgramScope::ProcessGroup.get_leader(process.pid()).map(Pid::as_u32),
            state: process.status().to_string(),
            cpu_ms: process.accumulated_cpu_time(),
            command: get_command_line(process),
        };
        members.into_iter().map(describe).collect()
    }

    /// Returns the topmost processes that are neither the program nor in its `scope`, oldest first.
    fn list_commands(mut self, scope: ProgramScope, is_live: bool) -> Vec<RunningCommand> {
        let member_pids: Vec<Pid> = self.scan_members().into_iter().map(Process::pid).collect();
        let members: Vec<&Process> = member_pids.iter().filter_map(|pid| self.system.process(*pid)).collect();
        let program_pid = if is_live { self.find_program(&members) } else { None };
        let is_part_of_program = |process: &Process| {
            let Some(program_pid) = program_pid else { return false };
            let mut ancestors =
                std::iter::successors(Some(process), |child| self.system.process(child.parent()?));
            let is_in_scope =
                process.pid() == program_pid || scope.get_leader(process.pid()) == Some(program_pid);
            is_in_scope && ancestors.any(|ancestor| ancestor.pid() == program_pid)
        };
        // A process that has exited since the scan has no leader.
        let is_command = |process: &&Process| {
            scope.get_leader(process.pid()).is_some()
                && !is_part_of_program(process)
                && !self.is_hook(process)
        };
        let commands: Vec<&Process> = members.into_iter().filter(is_command).collect();
        let is_topmost =
            |process: &&&Process| !commands.iter().any(|other| Some(other.pid()) == process.parent());
        let describe = |process: &&Process| RunningCommand {
            pid: process.pid().as_u32(),
            command: truncate_line(&get_command_line(process), MAX_COMMAND_CHARACTERS),
        };
        commands.iter().filter(is_topmost).map(describe).collect()
    }

    /// The program is the first child of the newest keeper. Its later children are orphans that it has adopted.
    fn find_program(&self, members: &[&Process]) -> Option<Pid> {
        let is_keeper =
            |process: &&Process| get_keeper_directory(process) == Some(self.session_directory.as_os_str());
        let keepers = self.system.processes().values().filter(is_keeper);
        let keeper = keepers.max_by_key(|keeper| (keeper.start_time(), keeper.pid()))?;
        members.iter().find(|process| process.parent() == Some(keeper.pid())).map(|process| process.pid())
    }

    /// Returns whether `process` is `agentgrid hook` or the shell that runs it, which an agent may start detached.
    fn is_hook(&self, process: &Process) -> bool {
        let command_line = get_command_line(process);
        command_line.contains(" hook")
            && (command_line.contains(BINARY_VARIABLE)
                || command_line.contains(&*self.binaries_directory.to_string_lossy()))
    }

    /// Terminates the processes and waits for them. The keeper then saves the screen and exits.
    pub fn terminate(mut self) -> Result<()> {
        let start_time = Instant::now();
        let mut signalled_pids = HashSet::new();
        loop {
            let members = self.scan_members();
            if members.is_empty() {
                return Ok(());
            }
            if start_time.elapsed() > SIGTERM_GRACE_PERIOD + SIGKILL_TIMEOUT {
                let pids: Vec<_> = members.iter().map(|process| process.pid().to_string()).collect();
                bail!("these processes of the session would not end: {}", pids.join(", "));
            }
            for process in members {
                if start_time.elapsed() > SIGTERM_GRACE_PERIOD {
                    process.kill();
                } else if signalled_pids.insert(process.pid()) {
                    // An interactive shell ignores SIGTERM, a daemon SIGHUP, and a suspended job both.
                    for signal in [Signal::Hangup, Signal::Term, Signal::Continue] {
                        process.kill_with(signal);
                    }
                }
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns the keeper's descendants, and each other process that has the session's environment markers,
    /// with its descendants.
    fn scan_members(&mut self) -> Vec<&Process> {
        let refresh_kind = ProcessRefreshKind::nothing().without_tasks().with_cpu();
        let refresh_kind =
            refresh_kind.with_cmd(UpdateKind::OnlyIfNotSet).with_environ(UpdateKind::OnlyIfNotSet);
        let removes_dead_processes = true;
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, removes_dead_processes, refresh_kind);
        let live_processes =
            self.system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
        let mut members: Vec<_> = live_processes.filter(|process| self.is_member(process)).collect();
        // Parents are signalled first: one whose child exits earlier could exit without running its cleanup.
        members.sort_by_key(|process| (process.start_time(), process.pid()));
        members
    }

    fn is_member(&self, process: &Process) -> bool {
        let server_pid = Pid::from_u32(std::process::id());
        for ancestor in std::iter::successors(Some(process), |child| self.system.process(child.parent()?)) {
            // If this server was started in the session, it is excluded together with its descendants.
            if ancestor.pid() == server_pid {
                return false;
            }
            if let Some(directory) = get_keeper_directory(ancestor) {
                return ancestor.pid() != process.pid() && self.session_directory == directory;
            }
            if self.environment_markers.iter().all(|marker| ancestor.environ().contains(marker)) {
                return true;
            }
        }
        false
    }
}

fn get_command_line(process: &Process) -> String {
    process.cmd().join(OsStr::new(" ")).to_string_lossy().into_owned()
}

/// Returns the session directory that `process` was started for, if it is a keeper.
fn get_keeper_directory(process: &Process) -> Option<&OsStr> {
    match process.cmd() {
        [_, subcommand, directory] if subcommand == SUBCOMMAND => Some(directory),
        _ => None,
    }
}
