//! Creates and resumes sessions.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use tracing::{Span, field, instrument};

use super::creation::{SessionCreation, store_new_record};
use super::new_record::build_record;
use super::queue::LaunchQueue;
use super::request::validate_request;
use super::spawner::KeeperSpawner;
use super::start_point::resolve_start_point;
use crate::agent::Agent;
use crate::config::Config;
use crate::context::AppContext;
use crate::limits::MAX_LIVE_SESSIONS;
use crate::model::{
    ApiError, Cause, LaunchError, LaunchOptions, NewSession, Prompt, ResumeResult, Session, SetupChoice,
    State,
};
use crate::process::Operation;
use crate::session::allocator::NameAllocator;
use crate::session::handle::SessionHandle;
use crate::session::input::{self, InputController, PromptOutcome};
use crate::session::layout::LayoutStore;
use crate::session::locks::OperationKind;
use crate::session::permissions::CallerPermissions;
use crate::session::record::LaunchParameters;
use crate::session::registry::SessionRegistry;
use crate::session::setup;
use crate::threads::run_blocking;

/// The futures of its operations must run to completion, since a dropped one would skip its rollback.
pub struct Launcher {
    context: Arc<AppContext>,
    registry: Arc<SessionRegistry>,
    layout_store: Arc<LayoutStore>,
    allocator: Arc<NameAllocator>,
    spawner: Arc<KeeperSpawner>,
    queue: Arc<LaunchQueue>,
    /// Whether a session gets a tmux session if its request does not say.
    tmux_by_default: bool,
}

impl Launcher {
    pub fn new(
        context: Arc<AppContext>,
        registry: Arc<SessionRegistry>,
        layout_store: Arc<LayoutStore>,
        allocator: Arc<NameAllocator>,
        spawner: Arc<KeeperSpawner>,
        queue: Arc<LaunchQueue>,
        tmux_by_default: bool,
    ) -> Self {
        Self { context, registry, layout_store, allocator, spawner, queue, tmux_by_default }
    }

    /// Returns the choices and defaults of the New session form.
    pub async fn get_launch_options(&self) -> LaunchOptions {
        let AppContext { environment, working_directory, .. } = &*self.context;
        environment.wait_until_loaded().await;
        let config = self.context.config.load().await;
        let config_error = config.as_ref().err().map(ToString::to_string);
        let agents = Agent::list_all(&config.unwrap_or_default(), environment);
        let mut directories = self.layout_store.get_recent_directories();
        directories.retain(|directory| directory != working_directory && directory.is_dir());
        directories.insert(0, working_directory.clone());
        LaunchOptions {
            agents: agents.iter().map(|agent| agent.describe(environment, working_directory)).collect(),
            directories: directories.iter().map(|directory| directory.display().to_string()).collect(),
            home: environment.get("HOME").unwrap_or_default().display().to_string(),
            tmux: self.tmux_by_default,
            tmux_error: self.context.tmux.ensure_available().await.err().map(|error| error.message),
            config_error,
        }
    }

    /// Validates `request` before it creates anything, and rolls back after a later failure. `caller` is `None`
    /// for a request from outside any session.
    #[instrument(name = "create", skip_all, fields(session))]
    pub async fn create_session(
        &self,
        mut request: NewSession,
        caller: Option<CallerPermissions>,
        operation: Operation,
    ) -> Result<Session, ApiError> {
        self.context.environment.wait_until_loaded().await;
        let config = self.context.config.load().await?;
        let uses_tmux = *request.tmux.get_or_insert(self.tmux_by_default);
        let request = validate_request(&self.context, &config, request, caller.as_ref())?;
        if let Some(colors) = request.original.colors {
            self.spawner.set_colors(colors);
        }
        if uses_tmux {
            self.context.tmux.ensure_available().await?;
        }
        let context = self.context.clone();
        let registry = self.registry.clone();
        let (mut start_point, request) = run_blocking(move || {
            let start_point = resolve_start_point(&context, &registry, &request)?;
            if let Some(caller) = caller
                && start_point.worktree_base.is_none()
            {
                caller.check_directory(
                    &request.original.agent,
                    &request.options,
                    &request.source_directory,
                )?;
            }
            Ok((start_point, request))
        })
        .await?;
        let worktree_source = start_point.worktree_source.take();

        let reservation = self.allocator.reserve().await;
        self.check_session_limit()?;
        let context = self.context.clone();
        let registry = self.registry.clone();
        let (handle, reservation) = run_blocking(move || {
            let record = build_record(&context, &registry, &reservation, request, start_point)?;
            store_new_record(&context.paths, &record)?;
            Ok((registry.spawn_actor(&context, record), reservation))
        })
        .await?;
        Span::current().record("session", field::display(&handle.id));
        // This fails only if `operation` is cancelled, which `create_files` reports.
        let _worktree_guard = handle.lock_worktree(OperationKind::Create, &operation).await;
        self.registry.register(handle.clone());
        drop(reservation);

        let mut creation = SessionCreation::new(&self.context, &self.registry, &handle);
        let result = async {
            creation.create_files(worktree_source, &operation).await?;
            self.queue.launch_or_enqueue(&handle, &config).await
        };
        if let Err(error) = result.await {
            tracing::debug!("rolling back after an error: {error}");
            return Err(creation.roll_back(error).await);
        }
        self.add_recent_directory(handle.get_record().source_directory).await;
        Ok(handle.get_session())
    }

    #[instrument(name = "resume", skip_all, fields(session = %handle.id))]
    pub async fn resume_session(
        &self,
        handle: &SessionHandle,
        setup_choice: Option<SetupChoice>,
    ) -> Result<Session, ApiError> {
        let input_controller = InputController::acquire(handle).await;
        self.relaunch(handle, &input_controller, None, setup_choice).await?;
        Ok(handle.get_session())
    }

    /// Resumes each session whose keeper was lost, as in a reboot, but none that was stopped or has exited.
    pub async fn resume_lost_sessions(&self) -> Vec<ResumeResult> {
        let lost_handles = self.registry.list_handles().into_iter().filter(is_lost);
        join_all(lost_handles.map(|handle| self.resume_if_lost(handle))).await
    }

    #[instrument(name = "resume", skip_all, fields(session = %handle.id))]
    async fn resume_if_lost(&self, handle: SessionHandle) -> ResumeResult {
        let input_controller = InputController::acquire(&handle).await;
        let mut error = None;
        // A concurrent request may have resumed it while this one waited for the lock.
        if is_lost(&handle) {
            error = self.relaunch(&handle, &input_controller, None, None).await.err();
        }
        ResumeResult { session: handle.get_session(), error }
    }

    /// Sends or queues `prompt`. A suspended session is resumed with it as its first prompt.
    #[instrument(name = "prompt", skip_all, fields(session = %handle.id))]
    pub async fn send_prompt(&self, handle: &SessionHandle, prompt: Prompt) -> Result<Session, ApiError> {
        let input_controller = InputController::acquire(handle).await;
        if handle.get_snapshot().session.status.cause == Some(Cause::Suspended) {
            let text = input::normalize_prompt(&prompt.text)?;
            input::reject_shell_escape(handle, &text)?;
            self.relaunch(handle, &input_controller, Some(text), None).await?;
        } else if input_controller.send_or_queue_prompt(prompt).await? == PromptOutcome::Queued {
            input::spawn_queued_prompt_delivery(handle);
        }
        Ok(handle.get_session())
    }

    async fn relaunch(
        &self,
        handle: &SessionHandle,
        input_controller: &InputController<'_>,
        prompt: Option<String>,
        setup_choice: Option<SetupChoice>,
    ) -> Result<(), ApiError> {
        self.context.environment.wait_until_loaded().await;
        let config = self.context.config.load().await?;
        self.check_resumable(handle, &config).await?;
        let (setup_script, setup_status) =
            setup::select_resume_setup(self.context.clone(), handle, setup_choice).await?;
        input_controller.recover_interrupted_paste().await?;
        let size = handle.load_saved_terminal(|terminal| terminal.size()).await?;
        let has_prompt = prompt.is_some();
        handle.begin_run(LaunchParameters { prompt, setup_script, setup_status, size }).await?;

        let Err(error) = self.queue.launch_or_enqueue(handle, &config).await else { return Ok(()) };
        if has_prompt {
            // The sender gets the error and will send the prompt again, so the next launch must not send it too.
            handle
                .update_record(|record| {
                    record.launch_parameters.prompt = None;
                    record.queued_prompt = None;
                })
                .await?;
        }
        handle.record_failed_launch(&error).await?;
        Err(error)
    }

    async fn check_resumable(&self, handle: &SessionHandle, config: &Config) -> Result<(), ApiError> {
        let snapshot = handle.get_snapshot();
        let record = &snapshot.record;
        let name = record.name.clone();
        if !snapshot.session.status.has_ended() {
            return Err(LaunchError::StillRunning { name }.into());
        }
        if handle.locks.has_operation(OperationKind::Remove)
            || handle.locks.has_operation(OperationKind::Restore)
        {
            return Err(LaunchError::RemovalInProgress { name }.into());
        }
        if record.removal.is_some() || !record.cwd.is_dir() {
            return Err(LaunchError::WorkingDirectoryMissing {
                name,
                path: record.cwd.display().to_string(),
            }
            .into());
        }
        handle.ensure_worktree_complete()?;
        self.check_session_limit()?;
        let environment = &self.context.environment;
        Agent::find(&record.agent, config, environment)?
            .find_program(environment, &record.source_directory)?;
        if record.tmux_session_name.is_some() {
            self.context.tmux.ensure_available().await?;
        }
        Ok(())
    }

    fn check_session_limit(&self) -> Result<(), ApiError> {
        let snapshots = self.registry.list_snapshots();
        let statuses = snapshots.iter().map(|snapshot| &snapshot.session.status);
        if statuses.filter(|status| status.live || status.state == State::Starting).count()
            >= MAX_LIVE_SESSIONS
        {
            return Err(LaunchError::TooManySessions { max: MAX_LIVE_SESSIONS }.into());
        }
        Ok(())
    }

    /// Skips a directory in a session's worktree, which is temporary.
    async fn add_recent_directory(&self, directory: PathBuf) {
        if self.registry.find_worktree_owner(&directory).is_some() {
            return;
        }
        let layout_store = self.layout_store.clone();
        if let Err(error) = run_blocking(move || layout_store.add_recent_directory(directory)).await {
            tracing::warn!("{error}");
        }
    }
}

fn is_lost(handle: &SessionHandle) -> bool {
    handle.get_snapshot().session.status.cause == Some(Cause::KeeperLost)
}
