//! `history/<id>.json`: the paths of a session's transcripts. It is kept when the session is removed.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::{Millis, SessionId};
use crate::paths::StatePaths;
use crate::{fs_util, store};

const MAX_ID_CHARACTERS: usize = 64;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TranscriptIndex {
    pub id: SessionId,
    pub name: String,
    pub cwd: PathBuf,
    /// When the session was created; 0 in a file of version 0.1.0.
    #[serde(default)]
    pub created: Millis,
    /// The main agent's transcripts, with the current one last.
    pub transcripts: Vec<PathBuf>,
    /// The transcripts of the sub-agents.
    pub subagents: Vec<PathBuf>,
}

impl TranscriptIndex {
    pub fn load(paths: &StatePaths, id: &SessionId) -> Result<Option<Self>> {
        // `id` may come from a request, and becomes part of a file name.
        let is_valid_id =
            id.0.bytes().all(|byte| byte.is_ascii_hexdigit()) && id.0.len() <= MAX_ID_CHARACTERS;
        if is_valid_id {
            store::load(&paths.transcript_indexes().join(format!("{id}.json")))
        } else {
            Ok(None)
        }
    }

    pub fn save(&self, paths: &StatePaths) -> Result<()> {
        store::create_private_directory(&paths.transcript_indexes())?;
        store::save(&paths.transcript_indexes().join(format!("{}.json", self.id)), self)
    }

    pub fn load_all(paths: &StatePaths) -> Vec<Self> {
        fs_util::list_files_with_extension(&paths.transcript_indexes(), "json")
            .filter_map(|path| store::load(&path).inspect_err(|error| tracing::warn!("{error:#}")).ok()?)
            .collect()
    }
}
