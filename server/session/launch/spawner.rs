//! Starts a session's keeper with the launch parameters in its record.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex};

use tracing::instrument;

use super::conversations::resolve_resume_target;
use crate::agent::permissions::{find_narrowed_mode, get_bounded_descriptor};
use crate::agent::{Agent, Invocation, LaunchContext};
use crate::config::Config;
use crate::context::AppContext;
use crate::events::EventKind;
use crate::keeper::client;
use crate::keeper::protocol::Launch;
use crate::model::{ApiError, Colors};
use crate::paths::{BINARY_VARIABLE, HOME_VARIABLE, SESSION_VARIABLE};
use crate::session::handle::SessionHandle;
use crate::session::record::{QueuedPrompt, SessionRecord};
use crate::session::{input, setup};
use crate::terminal::Terminal;
use crate::threads::run_blocking;

pub struct KeeperSpawner {
    context: Arc<AppContext>,
    /// The terminal colors that a page last reported. A new keeper answers color queries with them.
    colors: Mutex<Option<Colors>>,
}

impl KeeperSpawner {
    pub fn new(context: Arc<AppContext>) -> Self {
        Self { context, colors: Mutex::default() }
    }

    pub fn set_colors(&self, colors: Colors) {
        *self.colors.lock().unwrap() = Some(colors);
    }

    #[instrument(name = "launch", skip_all, fields(session = %handle.id))]
    pub(super) async fn spawn_keeper(&self, handle: &SessionHandle, config: &Config) -> Result<(), ApiError> {
        let AppContext { binary, environment, tmux, .. } = &*self.context;
        let record = handle.get_record();
        let Invocation { mut command, prompt_to_paste } = self.build_invocation(handle, config).await?;
        if let Some(prompt) = prompt_to_paste {
            handle.update_record(|record| queue_first_prompt(record, prompt)).await?;
        }
        if let Some(script) = &record.launch_parameters.setup_script
            && let Some(worktree) = &record.worktree
        {
            handle.append_event(EventKind::SetupStarted).await?;
            command = setup::wrap_command(command, binary, &handle.directory, &worktree.path, script);
        }
        // A resumed agent redraws its conversation, but another program's previous output would be lost.
        let mut initial_output = String::new();
        if record.get_adapter().is_none() && handle.directory.screen().exists() {
            initial_output = handle.load_saved_terminal(format_as_faint_text).await?;
        }
        let size = record.launch_parameters.size;
        let launch = Launch {
            command,
            cwd: record.cwd.clone(),
            environment: self.build_environment(&record),
            size,
            colors: *self.colors.lock().unwrap(),
            history_lines: config.history_lines,
            initial_output,
            launchctl: environment.find("launchctl", Path::new("/")).ok(),
        };
        if let Some(name) = &record.tmux_session_name {
            // The pane starts first and waits for the keeper, so that a tmux failure leaves no agent running.
            tmux.ensure_session(name, binary, &handle.directory, size).await?;
        }
        client::start(binary, &handle.directory, &launch).await?;
        tracing::debug!("started the keeper");
        handle.watch_keeper().await?;
        input::spawn_queued_prompt_delivery(handle);
        Ok(())
    }

    async fn build_invocation(
        &self,
        handle: &SessionHandle,
        config: &Config,
    ) -> Result<Invocation, ApiError> {
        let record = handle.get_record();
        let agent = Agent::find(&record.agent, config, &self.context.environment)?;
        let program = agent.find_program(&self.context.environment, &record.source_directory)?;
        let resume_target = handle.get_run_state().await?.resume_target;
        let session_directory = handle.directory.clone();
        let displayed_mode = read_last_displayed_mode(handle).await;
        let transcript_path = handle.get_snapshot().transcript_sources.list_transcripts().pop();
        let is_mode_effective = get_bounded_descriptor(&record.agent, &record.options, config).is_some();
        run_blocking(move || {
            let (conversation_id, mut options) = resolve_resume_target(resume_target, &record);
            if is_mode_effective
                && let Some(adapter) = record.get_adapter()
                && let Some(mode) = find_narrowed_mode(
                    adapter,
                    options.permission_mode.as_deref(),
                    displayed_mode,
                    transcript_path.as_deref(),
                )
            {
                options.permission_mode = Some(mode);
            }
            let launch_context = LaunchContext {
                conversation: conversation_id.as_deref(),
                started_from: &record.source_directory,
                has_worktree: record.worktree.is_some(),
                files: &session_directory,
            };
            agent.build_invocation(
                program,
                &options,
                record.launch_parameters.prompt.as_deref(),
                &launch_context,
            )
        })
        .await
    }

    fn build_environment(&self, record: &SessionRecord) -> Vec<(OsString, OsString)> {
        let port = record.port.to_string();
        let session_variables = [
            (BINARY_VARIABLE, self.context.binary.as_os_str()),
            (HOME_VARIABLE, self.context.paths.root.as_os_str()),
            (SESSION_VARIABLE, record.id.0.as_ref()),
            ("AGENTGRID_PORT", port.as_ref()),
            ("AGENTGRID_REPO", record.repository_directory.as_ref().unwrap_or(&record.cwd).as_os_str()),
            ("PWD", record.cwd.as_os_str()),
        ];
        let user_variables =
            self.context.environment.variables().map(|(name, value)| (name.clone(), value.clone()));
        user_variables.chain(session_variables.map(|(name, value)| (name.into(), value.into()))).collect()
    }
}

/// Returns the permission mode on the saved screen of the session's previous launch.
async fn read_last_displayed_mode(handle: &SessionHandle) -> Option<&'static str> {
    let adapter = handle.get_record().get_adapter()?;
    handle.load_saved_terminal(move |terminal| adapter.parse_displayed_mode(&terminal)).await.ok()?
}

/// Moves a first prompt that cannot be passed as an argument to the queue, before any text that is already queued.
fn queue_first_prompt(record: &mut SessionRecord, first_prompt: String) {
    let text = match record.queued_prompt.take() {
        Some(later_prompt) => format!("{first_prompt}\n\n{}", later_prompt.text),
        None => first_prompt,
    };
    record.launch_parameters.prompt = None;
    record.queued_prompt =
        Some(QueuedPrompt { text, is_for_agent: record.get_adapter().is_some(), paste_marker: None });
}

fn format_as_faint_text(terminal: Terminal) -> String {
    format!("\x1b[2m{}\x1b[m\r\n", terminal.get_history_and_screen_lines().join("\r\n").trim_end())
}
