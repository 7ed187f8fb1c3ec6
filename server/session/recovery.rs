//! Server startup: loads the stored sessions, and finishes or rolls back what the previous server left incomplete.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use tracing::{Instrument, instrument};

use super::handle::SessionHandle;
use super::layout::{LayoutStore, get_order_index};
use super::locks::OperationKind;
use super::registry::SessionRegistry;
use super::{input, load, teardown};
use crate::context::AppContext;
use crate::git::CheckoutUpdate;
use crate::keeper::binary;
use crate::keeper::client::Connection;
use crate::model::{ApiError, Size};
use crate::paths::{SessionDirectory, StatePaths};
use crate::process::{Operation, OrphanedCommand};
use crate::threads::run_blocking;

/// How many sessions are reconnected at once. Each waits for several steps on the blocking pool.
const RECOVERY_CONCURRENCY: usize = 4;

/// Registers each stored session, and returns an error message for each that cannot be loaded.
pub async fn recover_sessions(
    context: &Arc<AppContext>,
    registry: &SessionRegistry,
    layout_store: &LayoutStore,
) -> Result<Vec<String>> {
    delete_incomplete_directories(&context.paths);
    let (mut records, load_errors) = load::load_records(&context.paths)?;
    let error_messages: Vec<_> = load_errors.iter().map(|error| format!("{error:#}")).collect();
    for message in &error_messages {
        tracing::warn!("{message}");
    }
    let order = layout_store.get_order();
    records.sort_by_cached_key(|record| (get_order_index(&order, &record.id), record.created_at));

    let mut used_binaries = vec![context.binary.clone()];
    let sessions: Vec<_> = stream::iter(records)
        .map(|record| reconnect_session(registry.spawn_actor(context, record)))
        .buffered(RECOVERY_CONCURRENCY)
        .try_collect()
        .await?;
    for (handle, keeper_binary) in sessions {
        used_binaries.extend(keeper_binary);
        registry.register(handle.clone());
        tokio::spawn(resume_interrupted_operations(context.clone(), handle));
    }
    // An unreadable session, or a keeper with an empty binary path, may be using any of the binaries.
    if load_errors.is_empty() && used_binaries.iter().all(|binary| binary.is_absolute()) {
        binary::remove_unused(&context.paths, &used_binaries);
    }
    Ok(error_messages)
}

/// Returns `handle`, and the path of the binary that its keeper runs if it is live.
async fn reconnect_session(handle: SessionHandle) -> Result<(SessionHandle, Option<PathBuf>), ApiError> {
    reconcile_log(&handle).await?;
    let keeper_binary = handle.get_run_state().await?.keeper_binary;
    handle.watch_keeper().await?;
    Ok((handle, keeper_binary))
}

/// Deletes the directory of each session whose creation was interrupted before its record was stored.
fn delete_incomplete_directories(paths: &StatePaths) {
    let read_entries = |directory: &Path| fs::read_dir(directory)?.collect::<Result<Vec<_>, _>>();
    for session_entry in read_entries(&paths.sessions()).unwrap_or_default() {
        let directory = SessionDirectory(session_entry.path());
        let is_temporary = |entry: &DirEntry| {
            entry.path() == directory.creation_marker()
                || entry.file_name().to_string_lossy().starts_with(".tmp")
        };
        if read_entries(&directory.0).is_ok_and(|entries| entries.iter().all(is_temporary))
            && let Err(error) = fs::remove_dir_all(&directory.0)
        {
            tracing::debug!("cannot delete {}: {error}", directory.0.display());
        }
    }
}

/// Corrects a log that a crash has truncated. A running keeper takes precedence over the log.
#[instrument(name = "recover", skip_all, fields(session = %handle.id))]
async fn reconcile_log(handle: &SessionHandle) -> Result<(), ApiError> {
    let status = handle.get_session().status;
    if status.live {
        return Ok(());
    }
    if matches!(Connection::open(&handle.directory).await, Ok(Some(_))) {
        return handle.record_running_keeper().await;
    }
    if !status.has_ended()
        && let Err(error) = handle.ensure_worktree_complete()
    {
        handle.record_failed_launch(&error).await?;
    }
    Ok(())
}

#[instrument(name = "recover", skip_all, fields(session = %handle.id))]
async fn resume_interrupted_operations(context: Arc<AppContext>, handle: SessionHandle) {
    let adoption = adopt_orphaned_command(context.clone(), handle.clone());
    let adoption_task = async move {
        if let Err(error) = adoption.await {
            tracing::debug!("cannot adopt the previous server's command: {error}");
        }
    };
    tokio::spawn(adoption_task.in_current_span());
    teardown::finish_interrupted_stop(&context.paths, &handle).await;
    teardown::roll_back_interrupted_removal(&context.git, &handle).await;
    input::spawn_queued_prompt_delivery(&handle);
    if handle.is_live()
        && let Some(name) = handle.get_record().tmux_session_name
        && let Err(error) =
            context.tmux.ensure_session(&name, &context.binary, &handle.directory, Size::DEFAULT).await
    {
        tracing::warn!("cannot recreate the tmux session of `{}`: {error:#}", handle.get_name());
    }
}

/// Holds the worktree lock while a command that the previous server started is still running, and then
/// rolls back a checkout that it left partly written.
async fn adopt_orphaned_command(context: Arc<AppContext>, handle: SessionHandle) -> Result<(), ApiError> {
    let pid_file = handle.directory.command_pid_file();
    let worktree = handle.get_record().worktree;
    let (command, checkout_update) = run_blocking(move || {
        Ok((OrphanedCommand::load(&pid_file), worktree.as_ref().and_then(CheckoutUpdate::load)))
    })
    .await?;
    if command.is_none() && checkout_update.is_none() {
        return Ok(());
    }
    let operation = Operation::default();
    let _worktree_guard = handle.lock_worktree(OperationKind::Land, &operation).await?;
    context.environment.wait_until_loaded().await;
    run_blocking(move || {
        if let Some(command) = command {
            command.wait(&operation, context.git.get_timeout());
        }
        if let Some(checkout_update) = checkout_update {
            checkout_update.roll_back(&context.git)?;
        }
        Ok(())
    })
    .await
}
