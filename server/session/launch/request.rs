//! Validation of a request for a new session, before anything is created.

use std::path::PathBuf;

use crate::agent::{self, Agent, Options};
use crate::config::Config;
use crate::context::AppContext;
use crate::model::{ApiError, Arguments, LaunchError, NewSession, SetupChoice, Size};
use crate::session::input::normalize_prompt;
use crate::session::permissions::CallerPermissions;

const DEFAULT_TERMINAL_SIZE: Size = Size { cols: 120, rows: 36 };

/// A request, with the values that validation derives from it.
pub struct ValidatedRequest {
    /// Its `prompt` includes a prompt that was among the extra arguments.
    pub original: NewSession,
    pub options: Options,
    pub prompt: Option<String>,
    pub size: Size,
    /// The canonical path of the directory to start from.
    pub source_directory: PathBuf,
}

/// `caller` is `None` for a request from outside any session.
pub fn validate_request(
    context: &AppContext,
    config: &Config,
    mut request: NewSession,
    caller: Option<&CallerPermissions>,
) -> Result<ValidatedRequest, ApiError> {
    let agent = Agent::find(&request.agent, config, &context.environment)?;
    let mut options = parse_options(&request)?;
    agent.check_options(&options)?;
    if let Some(caller) = caller {
        caller.restrict_permissions(&request.agent, &mut options, config)?;
        if matches!(request.setup, Some(SetupChoice::Trust { .. })) {
            caller.require_human_for("trust a set-up script")?;
        }
    }
    extract_prompt(&mut request, &mut options);
    let prompt = filter_non_blank(&request.prompt).map(normalize_prompt).transpose()?;
    let size = request.size.unwrap_or(DEFAULT_TERMINAL_SIZE).validate()?;
    let source_directory = context.resolve_directory(filter_non_blank(&request.repo))?;
    agent.find_program(&context.environment, &source_directory)?;
    if request.conversation.is_some() && !agent::get_capabilities(&request.agent).resume {
        let available = agent::list_names_with(|capabilities| capabilities.resume);
        return Err(LaunchError::ConversationUnsupported { agent: request.agent, available }.into());
    }
    Ok(ValidatedRequest { original: request, options, prompt, size, source_directory })
}

/// Returns `None` for a field that is absent or only whitespace.
pub fn filter_non_blank(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.trim().is_empty())
}

/// Moves a prompt from the extra arguments to the end of `request.prompt`, so that a resume does not repeat it.
fn extract_prompt(request: &mut NewSession, options: &mut Options) {
    let Some(adapter) = agent::find_adapter(&request.agent) else { return };
    let mut arguments = adapter.descriptor().argument_spec.parse(&options.args);
    let Some(argument_prompt) = arguments.take_prompt() else { return };
    options.args = arguments.into_arguments();
    request.prompt = match filter_non_blank(&request.prompt) {
        Some(prompt) => Some(format!("{prompt}\n\n{argument_prompt}")),
        None => Some(argument_prompt),
    };
}

fn parse_options(request: &NewSession) -> Result<Options, ApiError> {
    let args = match &request.args {
        None => Vec::new(),
        Some(Arguments::List(arguments)) => arguments.clone(),
        Some(Arguments::Line(line)) => shlex::split(line).ok_or(LaunchError::UnclosedQuote)?,
    };
    let trim_field = |field| filter_non_blank(field).map(|text| text.trim().to_owned());
    Ok(Options {
        model: trim_field(&request.model),
        effort: trim_field(&request.effort),
        permission_mode: trim_field(&request.permission_mode),
        args,
    })
}
