//! `session.json`: a session's settings and resources. Its history is in the event log.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::agent::{self, Adapter, Options};
use crate::git::{Base, Checkout, Git, Repository, Worktree, WorktreeArchive};
use crate::model::{Job, Omission, SessionId, SetupStatus, Size};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionRecord {
    pub id: SessionId,
    pub name: String,
    pub agent: String,
    pub options: Options,
    #[serde(rename = "created")]
    pub created_at: Time,
    /// The directory that the session was started from. Relative paths in `options` are resolved against it.
    #[serde(rename = "folder")]
    pub source_directory: PathBuf,
    /// The working directory of the session's program.
    pub cwd: PathBuf,
    /// The main directory of the repository that contains `source_directory`.
    #[serde(rename = "repo")]
    pub repository_directory: Option<PathBuf>,
    /// Set only for a worktree that agentgrid created, and may therefore remove.
    pub worktree: Option<Worktree>,
    /// The remote branches that the session started from and that could not be fetched first.
    #[serde(default, rename = "unfetched")]
    pub unfetched_branches: Vec<String>,
    /// The files and changes that were not copied to the worktree.
    #[serde(default)]
    pub omissions: Vec<Omission>,
    /// The value of `AGENTGRID_PORT`.
    pub port: u16,
    /// Set from the first step of a removal to the last step of a restore.
    pub removal: Option<Removal>,
    #[serde(rename = "tmux")]
    pub tmux_session_name: Option<String>,
    #[serde(rename = "queued")]
    pub queued_prompt: Option<QueuedPrompt>,
    pub job: Option<Job>,
    /// The existing conversation that the session was created to resume.
    #[serde(rename = "conversation")]
    pub initial_conversation_id: Option<String>,
    /// The transcript of the latest conversation. The event log names it too, but is not flushed to disk.
    #[serde(rename = "transcript")]
    pub transcript_path: Option<PathBuf>,
    #[serde(rename = "launch")]
    pub launch_parameters: LaunchParameters,
}

/// The parameters of the pending or latest launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchParameters {
    /// The first prompt. It is cleared once the program has received it.
    pub prompt: Option<String>,
    /// A trusted set-up script, which runs before the program.
    #[serde(rename = "script")]
    pub setup_script: Option<String>,
    /// If `None`, the status is derived from whether `setup_script` has finished.
    #[serde(default, rename = "setup")]
    pub setup_status: Option<SetupStatus>,
    pub size: Size,
}

/// A prompt that is sent once the input box is empty and no dialog is open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct QueuedPrompt {
    pub text: String,
    /// If set, the prompt is never sent to the shell that remains after an agent exits.
    #[serde(rename = "for_agent")]
    pub is_for_agent: bool,
    /// Stored before the paste is written, so that the next server can tell whether it was sent.
    #[serde(rename = "pasted")]
    pub paste_marker: Option<PasteMarker>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PasteMarker {
    #[serde(rename = "at")]
    pub pasted_at: Time,
    /// The keeper's input sequence number just before the paste.
    pub sequence: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    #[serde(rename = "at")]
    pub removed_at: Time,
    /// The session's index among the local sessions.
    #[serde(rename = "place")]
    pub index: usize,
    #[serde(rename = "saved")]
    pub archive: Option<WorktreeArchive>,
    /// A purge has started, so the remaining files cannot be restored.
    #[serde(rename = "purging")]
    pub is_purging: bool,
}

impl SessionRecord {
    /// Returns `None` for a shell or a custom program.
    pub fn get_adapter(&self) -> Option<&'static dyn Adapter> {
        agent::find_adapter(&self.agent)
    }

    /// Returns `None` unless the session has a worktree and is removed, or is being removed or restored.
    pub fn get_archived_worktree(&self) -> Option<(&WorktreeArchive, &Worktree)> {
        Some((self.removal.as_ref()?.archive.as_ref()?, self.worktree.as_ref()?))
    }

    pub fn is_partly_purged(&self) -> bool {
        self.removal.as_ref().is_some_and(|removal| removal.is_purging)
    }

    /// Returns the base of the session's worktree.
    pub fn get_base(&self) -> Option<&Base> {
        self.worktree.as_ref().map(|worktree| &worktree.base)
    }

    /// Returns the session's worktree, or else the checkout that contains `cwd`. Blocks on git.
    pub fn find_checkout(&self, git: &Git) -> Result<Option<Checkout>> {
        match &self.worktree {
            Some(worktree) => worktree.get_checkout().map(Some),
            None => {
                Ok(Repository::discover(git, &self.cwd)?.and_then(|repository| repository.get_checkout()))
            }
        }
    }
}
