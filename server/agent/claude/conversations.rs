//! Claude Code's stored conversations, in one directory for each working directory.

use std::path::{Path, PathBuf};

use super::settings::get_config_directory;
use super::transcript;
use crate::agent::ConversationStore;
use crate::agent::conversations::is_hexadecimal_id;
use crate::environment::Environment;
use crate::fs_util;

/// A longer project name is truncated to this length, and gets a hash as its suffix.
const MAX_PROJECT_NAME_LENGTH: usize = 200;

pub struct ClaudeStore;

impl ConversationStore for ClaudeStore {
    fn list_candidates(&self, environment: &Environment, directory: Option<&Path>) -> Vec<PathBuf> {
        let project_name = directory.map(encode_project_name);
        let mut paths = Vec::new();
        for project in fs_util::list_entries(&get_config_directory(environment).join("projects")) {
            let entry_name = project.file_name();
            if project_name.as_ref().is_none_or(|name| is_project(&entry_name.to_string_lossy(), name)) {
                paths.extend(fs_util::list_files_with_extension(&project.path(), "jsonl"));
            }
        }
        paths
    }

    fn is_main_transcript(&self, path: &Path, _directory: Option<&Path>) -> bool {
        transcript::parse_subagent_id(path).is_none()
    }

    fn is_valid_id(&self, id: &str) -> bool {
        is_hexadecimal_id(id)
    }

    fn can_resume_empty(&self) -> bool {
        false
    }
}

/// Replaces each UTF-16 code unit of `directory` that is not an ASCII letter or digit by a hyphen.
fn encode_project_name(directory: &Path) -> String {
    let encode_unit =
        |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    directory.to_string_lossy().encode_utf16().map(encode_unit).collect()
}

fn is_project(entry_name: &str, project_name: &str) -> bool {
    entry_name == project_name
        || project_name.get(..MAX_PROJECT_NAME_LENGTH).is_some_and(|prefix| entry_name.starts_with(prefix))
}
