//! Checks that the state directory is writable, has free space, and contains only readable sessions.

use rustix::fs::{Access, access, statvfs};

use super::finding::Finding;
use crate::paths::StatePaths;
use crate::session;

/// Below this, a few worktrees with their build output can fill the disk.
const LOW_DISK_THRESHOLD_BYTES: u64 = 1 << 30;

pub fn check_state_directory(paths: &StatePaths) -> Vec<Finding> {
    let root = paths.root.display();
    let nearest_existing_path =
        paths.root.ancestors().find(|directory| directory.exists()).unwrap_or(&paths.root);
    let file_system = access(nearest_existing_path, Access::WRITE_OK | Access::EXEC_OK)
        .and_then(|()| statvfs(nearest_existing_path));
    let finding = match file_system.map(|file_system| file_system.f_bavail * file_system.f_frsize) {
        _ if !nearest_existing_path.is_dir() => Finding::error(
            "state",
            format!("{} is not a directory", nearest_existing_path.display()),
            "Choose another directory with AGENTGRID_HOME.",
        ),
        Err(error) => Finding::error(
            "state",
            format!("cannot write to {}: {error}", nearest_existing_path.display()),
            "Make that directory writable, or choose another with AGENTGRID_HOME.",
        ),
        Ok(free_bytes @ ..LOW_DISK_THRESHOLD_BYTES) => Finding::warning(
            "state",
            format!("{root} has {} MiB free", free_bytes >> 20),
            "Free some space: on a full disk, state changes are delayed.",
        ),
        Ok(free_bytes) => Finding::ok("state", format!("{root} has {} GiB free", free_bytes >> 30)),
    };
    let load_findings = session::list_load_errors(paths).into_iter().map(|error| {
        let hint = "It is left as it is, as are all worktrees and branches. Fix it, or move it elsewhere.";
        Finding::error("state", format!("{error:#}"), hint)
    });
    [finding].into_iter().chain(load_findings).collect()
}
