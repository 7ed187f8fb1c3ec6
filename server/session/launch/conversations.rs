//! Selects the conversation that a launch resumes, and lists the resumable ones.

use std::path::Path;

use anyhow::Result;

use crate::agent::conversations::{list_conversations, read_conversation};
use crate::agent::{self, ConversationStore, Options};
use crate::context::AppContext;
use crate::environment::Environment;
use crate::model::{ApiError, Conversation, LaunchError};
use crate::session::record::SessionRecord;
use crate::state::ResumeTarget;

const MAX_LISTED_CONVERSATIONS: usize = 30;

fn find_conversation_store(agent: &str) -> Option<&'static dyn ConversationStore> {
    agent::find_adapter(agent)?.conversation_store()
}

/// Returns the id of the conversation that a launch of `record` resumes, and the launch's options. Blocks on file I/O.
pub fn resolve_resume_target(target: ResumeTarget, record: &SessionRecord) -> (Option<String>, Options) {
    let Some(adapter) = record.get_adapter() else { return (None, record.options.clone()) };
    let args = adapter.descriptor().argument_spec.parse(&record.options.args).into_persistent_arguments();
    let persistent_options = Options { args, ..record.options.clone() };
    let transcript = match target {
        ResumeTarget::Unknown => record.transcript_path.clone(),
        ResumeTarget::EmptyConversation => return (None, persistent_options),
        ResumeTarget::Transcript(path) => Some(path),
    };
    if let Some(path) = transcript {
        let conversation = adapter.conversation_store().and_then(|store| read_conversation(store, &path));
        // Until its first prompt, an agent can report a wrong path for a conversation from another directory.
        let id = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_selected_by_user = record
            .initial_conversation_id
            .iter()
            .chain(&record.options.args)
            .any(|argument| argument.ends_with(&*id));
        if conversation.is_some() || !is_selected_by_user {
            return (conversation.map(|conversation| conversation.id), persistent_options);
        }
    }
    (record.initial_conversation_id.clone(), record.options.clone())
}

/// Lists the latest conversations of `agent` in the directory `raw_path`, newest first. Blocks on file I/O.
pub fn list_recent_conversations(
    context: &AppContext,
    agent: &str,
    raw_path: &str,
) -> Result<Vec<Conversation>> {
    let directory = context.resolve_directory(Some(raw_path))?;
    let Some(store) = find_conversation_store(agent) else { return Ok(Vec::new()) };
    let conversations = list_conversations(store, &context.environment, Some(&directory));
    Ok(conversations.take(MAX_LISTED_CONVERSATIONS).collect())
}

/// Replaces an argument in `options` that selects the latest conversation by that conversation's id. Blocks on file I/O.
pub fn pin_conversation(environment: &Environment, agent: &str, options: &mut Options, cwd: &Path) {
    if let Some(store) = find_conversation_store(agent) {
        store.pin_conversation(options, environment, cwd);
    }
}

/// Validates `id`, which is passed on the command line of `agent`.
pub fn validate_conversation_id(agent: &str, id: &str) -> Result<String, ApiError> {
    if !find_conversation_store(agent).is_some_and(|store| store.is_valid_id(id)) {
        return Err(LaunchError::InvalidConversationId { conversation_id: id.to_owned() }.into());
    }
    Ok(id.to_owned())
}
