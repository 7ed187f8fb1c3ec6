//! The conversations that an agent has stored, and can resume.

use std::path::Path;

use super::{ConversationStore, open_transcript};
use crate::environment::Environment;
use crate::model::Conversation;
use crate::text::truncate_line;
use crate::time::Time;
use crate::transcript::TranscriptEvent;

/// How much of a transcript is searched for its first prompt.
const HEAD_BYTES: u64 = 512 * 1024;
const MAX_TITLE_CHARACTERS: usize = 100;

/// Lists the resumable conversations of `directory`, or of any directory if it is `None`, newest first.
pub fn list_conversations<'a>(
    store: &'a dyn ConversationStore,
    environment: &Environment,
    directory: Option<&'a Path>,
) -> impl Iterator<Item = Conversation> + use<'a> {
    let candidates = store.list_candidates(environment, directory).into_iter();
    let mut dated_paths: Vec<_> =
        candidates.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path))).collect();
    dated_paths.sort();
    dated_paths
        .into_iter()
        .rev()
        .filter(move |(_, path)| store.is_main_transcript(path, directory))
        .filter_map(move |(_, path)| read_conversation(store, &path))
}

/// Returns the conversation in the transcript at `path`, or `None` if it cannot be resumed.
pub fn read_conversation(store: &dyn ConversationStore, path: &Path) -> Option<Conversation> {
    let file_metadata = path.metadata().ok()?;
    let thread = open_transcript(path).ok()??;
    let mut title = None;
    let mut has_response = false;
    let result = thread.replay(0..HEAD_BYTES, |_, event| match event {
        TranscriptEvent::Prompt(text) if title.is_none() => {
            let prompt = truncate_line(&text.decode(), MAX_TITLE_CHARACTERS);
            if !prompt.starts_with(['/', '<']) {
                title = Some(prompt);
            }
        }
        TranscriptEvent::Reply(_) | TranscriptEvent::Call { .. } | TranscriptEvent::TurnEnded { .. } => {
            has_response = true;
        }
        _ => {}
    });
    let is_empty = title.is_none() && !has_response && file_metadata.len() <= HEAD_BYTES;
    if result.is_err() || (is_empty && !store.can_resume_empty()) {
        return None;
    }
    let at = Time::from_modification_time(&file_metadata)?.millis();
    Some(Conversation { id: thread.metadata.id, title: title.unwrap_or_default(), at })
}

/// Whether `id` consists of hexadecimal digits and hyphens and starts with a digit, as a UUID or its prefix does.
pub fn is_hexadecimal_id(id: &str) -> bool {
    id.starts_with(|first: char| first.is_ascii_hexdigit())
        && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}
