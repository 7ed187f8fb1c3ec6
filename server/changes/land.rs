//! Lands a session's changes: commits them, merges them into the base, or pushes them.

use std::sync::Arc;

use tracing::instrument;

use super::tracker::ChangeTracker;
use crate::context::AppContext;
use crate::git::{self, Hooks, LandContext, Plan};
use crate::model::{ApiError, Cause, LandError, LandPlan, LandRequest, LandResult, Prompt, Session};
use crate::process::Operation;
use crate::session::{Launcher, OperationKind, SessionHandle, SessionRecord, WorktreeGuard};
use crate::threads::run_blocking;

pub struct LandingService {
    context: Arc<AppContext>,
    tracker: Arc<ChangeTracker>,
    launcher: Arc<Launcher>,
}

impl LandingService {
    pub fn new(context: Arc<AppContext>, tracker: Arc<ChangeTracker>, launcher: Arc<Launcher>) -> Self {
        Self { context, tracker, launcher }
    }

    /// Returns what [`Self::land_changes`] would do. It changes nothing but remote-tracking refs.
    #[instrument(name = "plan_land", skip_all, fields(session = %handle.id))]
    pub async fn plan_landing(
        &self,
        handle: &SessionHandle,
        request: LandRequest,
        operation: Operation,
    ) -> Result<LandPlan, ApiError> {
        let worktree_guard = handle.lock_worktree(OperationKind::Land, &operation).await?;
        let (land_context, unfetched_base) =
            self.prepare_landing(handle, request, &operation, &worktree_guard).await?;
        run_blocking(move || Ok(Plan::compute(&land_context.into_preview()?, unfetched_base)?.summary)).await
    }

    #[instrument(name = "land", skip_all, fields(session = %handle.id))]
    pub async fn land_changes(
        &self,
        handle: &SessionHandle,
        request: LandRequest,
        operation: Operation,
    ) -> Result<LandResult, ApiError> {
        let worktree_guard = handle.lock_worktree(OperationKind::Land, &operation).await?;
        let (land_context, unfetched_base) =
            self.prepare_landing(handle, request.clone(), &operation, &worktree_guard).await?;
        let sends_prompt = request.send_prompt == Some(true);
        let (land_context, plan) = run_blocking(move || {
            let plan = Plan::compute(&land_context, unfetched_base)?;
            plan.check_acceptance(&request)?;
            Ok((land_context, plan))
        })
        .await?;
        store_accepted_hooks(handle, plan.changed_hooks.clone()).await?;
        let execution_result = run_blocking(move || git::execute_plan(&land_context, plan)).await;
        drop(worktree_guard);
        if let Err(error) = self.tracker.refresh_change_set(handle).await {
            tracing::debug!("cannot refresh the changes after landing: {error}");
        }

        let mut result = execution_result?;
        if sends_prompt
            && can_take_prompt(&handle.get_session())
            && let Some(text) = result.prompt.clone()
        {
            match self.launcher.send_prompt(handle, Prompt { text, when_ready: true }).await {
                Ok(_) => result.is_prompt_sent = true,
                Err(error) => {
                    result.warnings.push(format!("the agent could not be asked to resolve it: {error}"))
                }
            }
        }
        Ok(result)
    }

    /// Fetches the base and refreshes the change set. Also returns the name of the base if it could not be fetched.
    async fn prepare_landing(
        &self,
        handle: &SessionHandle,
        request: LandRequest,
        operation: &Operation,
        _worktree_guard: &WorktreeGuard,
    ) -> Result<(LandContext, Option<String>), ApiError> {
        let SessionRecord {
            name, worktree: Some(worktree), repository_directory: Some(main_directory), ..
        } = handle.get_record()
        else {
            return Err(LandError::NoOwnWorktree.into());
        };
        handle.ensure_worktree_complete()?;
        if request.message.as_ref().is_some_and(|message| message.contains('\0')) {
            return Err(LandError::NulInMessage.into());
        }
        // Applies an edit of `git_timeout_seconds`.
        self.context.config.load_or_last_valid().await;
        let git = self.context.git.with_operation(operation);
        let fetch_base = {
            let git = git.clone();
            let worktree = worktree.clone();
            let main_directory = main_directory.clone();
            let request = request.clone();
            move || git::fetch_base(&git, &worktree, &main_directory, &request)
        };
        let unfetched_base = run_blocking(fetch_base).await?;
        let change_set = self.tracker.refresh_in_operation(handle, operation).await?;
        let subject = format_commit_subject(&name);
        let land_context = run_blocking(move || {
            LandContext::new(git, change_set, worktree, main_directory, request, subject)
        })
        .await?;
        Ok((land_context, unfetched_base))
    }
}

fn can_take_prompt(session: &Session) -> bool {
    session.capabilities.accepts_prompts
        && (session.status.live || session.status.cause == Some(Cause::Suspended))
}

/// Stores the changed git hooks that the user has accepted, so that later plans do not report them.
async fn store_accepted_hooks(handle: &SessionHandle, hooks: Hooks) -> Result<(), ApiError> {
    if hooks.is_empty() {
        return Ok(());
    }
    handle
        .update_record(|record| {
            if let Some(worktree) = &mut record.worktree {
                worktree.hooks.extend(hooks);
            }
        })
        .await
}

/// Converts a session name such as `fix-the-parser` to `Fix the parser`.
fn format_commit_subject(name: &str) -> String {
    let phrase = if name.contains(' ') { name.to_owned() } else { name.replace('-', " ") };
    let mut characters = phrase.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
