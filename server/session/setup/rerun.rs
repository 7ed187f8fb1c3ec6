//! Running the set-up script again, or skipping it, when a session is resumed.

use std::sync::Arc;

use anyhow::Result;

use super::script::{build_setup, read_script};
use super::trust::{apply_trust, require_trust};
use crate::context::AppContext;
use crate::git::{Git, Repository};
use crate::model::{ApiError, LaunchError, Setup, SetupChoice, SetupStatus};
use crate::session::handle::SessionHandle;
use crate::session::record::SessionRecord;
use crate::threads::run_blocking;

/// Returns the set-up that would run if the session's script were run again.
pub async fn preview_session_setup(
    context: Arc<AppContext>,
    handle: &SessionHandle,
) -> Result<Option<Setup>, ApiError> {
    let record = handle.get_record();
    run_blocking(move || Ok(find_session_setup(&context, &record)?.map(|(_, setup)| setup))).await
}

/// Returns the `setup_script` and `setup_status` of the session's next launch.
pub async fn select_resume_setup(
    context: Arc<AppContext>,
    handle: &SessionHandle,
    choice: Option<SetupChoice>,
) -> Result<(Option<String>, Option<SetupStatus>), ApiError> {
    let status = handle.get_session().setup;
    let is_due = status == Some(SetupStatus::Due);
    match choice {
        Some(SetupChoice::Skip) if is_due => return Ok((None, Some(SetupStatus::Skipped))),
        Some(SetupChoice::Skip) | None if !is_due => return Ok((None, status)),
        _ => {}
    }
    let record = handle.get_record();
    run_blocking(move || match find_session_setup(&context, &record)? {
        Some((repository, setup)) => {
            let script = require_trust(&context.paths, &repository, setup, choice.as_ref())?;
            Ok((Some(script), None))
        }
        None if choice.is_none() => Ok((None, None)),
        None => Err(LaunchError::NoSetupScript { name: record.name }.into()),
    })
    .await
}

/// Stores whether the next resume runs the script. If the script is still untrusted then, that resume fails.
pub async fn store_setup_choice(
    context: Arc<AppContext>,
    handle: &SessionHandle,
    choice: SetupChoice,
) -> Result<(), ApiError> {
    let record = handle.get_record();
    let status = run_blocking(move || {
        if matches!(choice, SetupChoice::Skip) {
            return Ok(has_setup_script(&context.git, &record).then_some(SetupStatus::Skipped));
        }
        let Some((repository, setup)) = find_session_setup(&context, &record)? else { return Ok(None) };
        apply_trust(&context.paths, &repository, &setup, Some(&choice))?;
        Ok(Some(SetupStatus::Due))
    })
    .await?;
    if status.is_some() {
        handle.update_record(move |record| record.launch_parameters.setup_status = status).await?;
    }
    Ok(())
}

/// Also returns true if the settings file is unreadable, so that a resume reports that error.
pub fn has_setup_script(git: &Git, record: &SessionRecord) -> bool {
    !matches!(read_session_script(git, record), Ok(None))
}

/// Returns the current script as it would run in the worktree of `record`.
fn find_session_setup(context: &AppContext, record: &SessionRecord) -> Result<Option<(Repository, Setup)>> {
    let Some(worktree) = &record.worktree else { return Ok(None) };
    let Some((repository, script)) = read_session_script(&context.git, record)? else { return Ok(None) };
    let branch_tip = format!("refs/heads/{}", worktree.branch);
    // Other files, such as the script's output, are not part of the digest.
    let is_committed_or_inherited = |path: &str| {
        repository.read_committed_file(&worktree.base.commit, path).is_some()
            || repository.read_committed_file(&branch_tip, path).is_some()
            || repository.read_inherited_file(&worktree.base.commit, path).is_some()
    };
    // An agent may have edited a file that the script names, so the digest covers the worktree's copy.
    let read_file = |path: &str| {
        if !is_committed_or_inherited(path) {
            return None;
        }
        let worktree_file = worktree.path.join(path);
        match worktree_file.read_link() {
            Ok(target) => Some(target.into_os_string().into_encoded_bytes()),
            Err(_) if worktree_file.is_file() => std::fs::read(worktree_file).ok(),
            Err(_) => None,
        }
    };
    let setup = build_setup(&context.paths, &repository, script, read_file);
    Ok(Some((repository, setup)))
}

/// Reads the script from the checkout that the session was started from, never from its worktree.
fn read_session_script(git: &Git, record: &SessionRecord) -> Result<Option<(Repository, String)>> {
    let Some(worktree) = &record.worktree else { return Ok(None) };
    let branch_tip = format!("refs/heads/{}", worktree.branch);
    let mut commits = Vec::new();
    if !worktree.is_managed_branch {
        commits.push(branch_tip.as_str());
    }
    commits.extend(worktree.base.reference.as_deref());
    commits.push(&worktree.base.commit);
    // That checkout may have been deleted or replaced since.
    let repository = match Repository::discover(git, &record.source_directory) {
        Ok(Some(repository)) if repository.get_common_dir() == worktree.common_dir => repository,
        _ if worktree.common_dir.is_dir() => Repository::open(&worktree.common_dir)?,
        _ => return Ok(None),
    };
    Ok(read_script(&repository, &commits)?.map(|script| (repository, script)))
}
