//! The jobs that the Codex plugin for Claude Code has registered.

use std::path::{Path, PathBuf};

use rustix::process::{Pid, test_kill_process};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::fs_util;
use crate::model::PluginJob;

pub const NAME: &str = "Codex";
pub const AGENT_TYPE_PREFIX: &str = "codex:";
/// The plugin's sub-agent type, which only forwards its task with [`FORWARDING_CALL`].
pub const AGENT_TYPE: &str = "codex:codex-rescue";
pub const FORWARDING_CALL: &str = "codex-companion.mjs task";

#[derive(Deserialize)]
struct State {
    jobs: Vec<Job>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Job {
    id: String,
    status: String,
    title: Option<String>,
    summary: Option<String>,
    session_id: Option<String>,
    pid: Option<i32>,
    error_message: Option<String>,
}

pub fn list_jobs(
    config_directory: Option<&Path>,
    cwd: &Path,
    is_own_thread: &dyn Fn(&str) -> bool,
) -> Vec<PluginJob> {
    // The plugin keeps a directory for each checkout, named by a hash of its path.
    let checkout = cwd.ancestors().find(|directory| directory.join(".git").exists());
    let hash = Sha256::digest(checkout.unwrap_or(cwd).as_os_str().as_encoded_bytes());
    let suffix = format!("-{}", hex::encode(&hash[..8]));
    let plugins = config_directory.into_iter().flat_map(|config| list_paths(config.join("plugins/data")));
    let roots =
        plugins.map(|plugin| plugin.join("state")).chain([std::env::temp_dir().join("codex-companion")]);
    let directories =
        roots.flat_map(list_paths).filter(|directory| directory.to_string_lossy().ends_with(&suffix));
    let states = directories.filter_map(|directory| {
        serde_json::from_slice::<State>(&std::fs::read(directory.join("state.json")).ok()?).ok()
    });
    let is_own = |job: &Job| job.session_id.as_ref().is_none_or(|id| is_own_thread(id));
    states.flat_map(|state| state.jobs).filter(is_own).map(convert_job).collect()
}

fn convert_job(job: Job) -> PluginJob {
    let has_exited = job
        .pid
        .filter(|&pid| pid > 0)
        .and_then(Pid::from_raw)
        .is_some_and(|pid| test_kill_process(pid).is_err());
    let is_lost = has_exited && matches!(job.status.as_str(), "running" | "queued");
    PluginJob {
        plugin: NAME.to_owned(),
        id: job.id,
        title: job.summary.or(job.title).unwrap_or_default(),
        status: if is_lost { "lost".to_owned() } else { job.status },
        error: job.error_message,
    }
}

fn list_paths(directory: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs_util::list_entries(&directory).map(|entry| entry.path())
}
