//! Codex's stored conversations, in one directory for each day.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::arguments::ARGUMENT_SPEC;
use super::transcript::Header;
use crate::agent::conversations::{is_hexadecimal_id, list_conversations};
use crate::agent::{ConversationStore, Options};
use crate::environment::Environment;
use crate::fs_util;
use crate::transcript::lines;

/// Year, month and day.
const DATE_DIRECTORY_DEPTH: usize = 3;
/// Makes `--last` consider the conversations of every directory.
const ALL_DIRECTORIES_FLAG: &str = "--all";

pub struct CodexStore;

impl ConversationStore for CodexStore {
    fn list_candidates(&self, environment: &Environment, _directory: Option<&Path>) -> Vec<PathBuf> {
        let home = environment.get("CODEX_HOME").map_or(environment.expand("~/.codex"), PathBuf::from);
        let mut directories = vec![home.join("sessions")];
        for _ in 0..DATE_DIRECTORY_DEPTH {
            directories = directories
                .iter()
                .flat_map(|parent| fs_util::list_entries(parent))
                .map(|entry| entry.path())
                .collect();
        }
        directories
            .iter()
            .flat_map(|directory| fs_util::list_files_with_extension(directory, "jsonl"))
            .collect()
    }

    fn is_main_transcript(&self, path: &Path, directory: Option<&Path>) -> bool {
        let Some(Header::SessionMeta { cwd: Some(cwd), source, .. }) = read_header(path) else {
            return false;
        };
        source.is_string() && directory.is_none_or(|directory| cwd == directory)
    }

    fn is_valid_id(&self, id: &str) -> bool {
        is_hexadecimal_id(id)
    }

    fn can_resume_empty(&self) -> bool {
        true
    }

    /// Codex reports its conversation only at the first prompt. If the session is resumed before
    /// that, `resume --last` could select another conversation.
    fn pin_conversation(&self, options: &mut Options, environment: &Environment, cwd: &Path) {
        let mut arguments = ARGUMENT_SPEC.parse(&options.args);
        if !arguments.resumes_latest() {
            return;
        }
        let (cd_values, _) = options.extract_values(&["-C", "--cd"], |_| true);
        let cd_directory = cd_values.last().and_then(|directory| cwd.join(directory).canonicalize().ok());
        let directory = if arguments.has_option(ALL_DIRECTORIES_FLAG) {
            None
        } else {
            Some(cd_directory.as_deref().unwrap_or(cwd))
        };
        let latest = list_conversations(self, environment, directory).next();
        arguments.replace_latest(latest.map(|conversation| conversation.id));
        arguments.remove_option(ALL_DIRECTORIES_FLAG);
        options.args = arguments.into_arguments();
    }
}

fn read_header(path: &Path) -> Option<Header> {
    let mut header = None;
    let result = lines::read(path, 0, |line| {
        header = line.content.and_then(|content| serde_json::from_slice(content).ok());
        ControlFlow::Break(())
    });
    result.ok().and(header)
}
