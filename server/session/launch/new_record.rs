//! Builds the record of a new session: chooses its id, name, port, worktree path and branch.

use std::path::PathBuf;

use anyhow::Result;

use super::conversations::{pin_conversation, validate_conversation_id};
use super::request::{ValidatedRequest, filter_non_blank};
use super::start_point::{StartPoint, WorktreeBase};
use crate::context::AppContext;
use crate::git::{Repository, Worktree};
use crate::model::{ApiError, NewSession, SessionId, SetupChoice, SetupStatus};
use crate::paths::StatePaths;
use crate::session::allocator::{NameReservation, validate_name};
use crate::session::record::{LaunchParameters, SessionRecord};
use crate::session::registry::SessionRegistry;
use crate::text::{generate_numbered_names, generate_random_hex, slugify};
use crate::time::Time;

const BRANCH_PREFIX: &str = "agentgrid/";
/// Used if a branch is named `agentgrid`, since git then cannot create refs under `agentgrid/`.
const FALLBACK_BRANCH_PREFIX: &str = "agentgrid-";
/// Short enough for a tile's header, and for a file name with four bytes per character.
const MAX_SLUG_CHARACTERS: usize = 28;
/// After this many numbered candidates, a path or branch includes the session's id, which bounds the search.
const MAX_NUMBERED_CANDIDATES: usize = 32;
const SESSION_ID_BYTES: usize = 4;

/// Creates nothing. Blocks on file I/O and git.
pub fn build_record(
    context: &AppContext,
    registry: &SessionRegistry,
    reservation: &NameReservation,
    validated_request: ValidatedRequest,
    start_point: StartPoint,
) -> Result<SessionRecord> {
    let ValidatedRequest { original: request, mut options, prompt, size, source_directory } =
        validated_request;
    let StartPoint { repository, worktree_base, setup_script, unfetched_branches, omissions, .. } =
        start_point;
    let id = generate_session_id(&context.paths);
    let name = choose_name(reservation, &request)?;
    let slug = slugify_with_fallback(&name, &id.0);
    let tmux_session_name =
        (request.tmux == Some(true)).then(|| reservation.allocate_tmux_session_name(&slug));

    let repository_directory = repository.as_ref().map(Repository::find_main_directory).transpose()?;
    let mut cwd = source_directory.clone();
    let mut worktree = None;
    if let Some(repository) = &repository
        && let Some(worktree_base) = worktree_base
    {
        let planned_worktree =
            plan_worktree(&context.paths, registry, repository, worktree_base, &slug, &id)?;
        cwd =
            planned_worktree.path.join(repository.get_subdirectory(&source_directory)).components().collect();
        worktree = Some(planned_worktree);
    }
    pin_conversation(&context.environment, &request.agent, &mut options, &cwd);
    let port = reservation.allocate_port(&id)?;
    let initial_conversation_id = filter_non_blank(&request.conversation)
        .map(|id| validate_conversation_id(&request.agent, id))
        .transpose()?;
    let is_setup_skipped = worktree.is_some() && matches!(request.setup, Some(SetupChoice::Skip));
    let setup_status = is_setup_skipped.then_some(SetupStatus::Skipped);
    Ok(SessionRecord {
        id,
        name,
        agent: request.agent,
        options,
        created_at: Time::now(),
        source_directory,
        cwd,
        repository_directory,
        worktree,
        unfetched_branches,
        omissions,
        port,
        removal: None,
        tmux_session_name,
        queued_prompt: None,
        job: request.job,
        initial_conversation_id,
        transcript_path: None,
        launch_parameters: LaunchParameters { prompt, setup_script, setup_status, size },
    })
}

fn generate_session_id(paths: &StatePaths) -> SessionId {
    loop {
        let id = SessionId(generate_random_hex(SESSION_ID_BYTES));
        if !paths.session(&id).0.exists() && !paths.removed_session(&id).0.exists() {
            return id;
        }
    }
}

/// Returns the requested name, or else an unused one derived from the prompt or the agent's name.
fn choose_name(reservation: &NameReservation, request: &NewSession) -> Result<String, ApiError> {
    if let Some(raw_name) = filter_non_blank(&request.name) {
        let name = validate_name(raw_name)?;
        reservation.ensure_name_unused(&name)?;
        return Ok(name);
    }
    let prompt = request.prompt.as_deref().unwrap_or_default();
    Ok(reservation.allocate_name(&slugify_with_fallback(prompt, &request.agent)))
}

/// Returns `fallback` if the slug of `text` is empty.
fn slugify_with_fallback(text: &str, fallback: &str) -> String {
    let slug = slugify(text, MAX_SLUG_CHARACTERS);
    if slug.is_empty() { fallback.to_owned() } else { slug }
}

/// Chooses an unused path, and an unused branch unless `worktree_base` names an existing one.
fn plan_worktree(
    paths: &StatePaths,
    registry: &SessionRegistry,
    repository: &Repository,
    worktree_base: WorktreeBase,
    slug: &str,
    id: &SessionId,
) -> Result<Worktree> {
    let WorktreeBase { base, existing_branch, hooks } = worktree_base;
    let main_directory = repository.find_main_directory()?;
    let project_slug =
        slugify(&main_directory.file_name().unwrap_or_default().to_string_lossy(), MAX_SLUG_CHARACTERS);
    let worktrees_directory = paths.worktrees().canonicalize()?;
    let common_dir = repository.get_common_dir();
    // These may be planned and not exist yet.
    let other_worktrees: Vec<_> =
        registry.list_snapshots().iter().filter_map(|snapshot| snapshot.record.worktree.clone()).collect();
    let slug_with_id = format!("{slug}-{id}");
    let generate_candidates = || {
        generate_numbered_names(slug)
            .take(MAX_NUMBERED_CANDIDATES)
            .chain(generate_numbered_names(&slug_with_id))
    };

    let is_path_unused = |path: &PathBuf| {
        // git may still have a record of a worktree whose directory the user deleted.
        !common_dir.join("worktrees").join(path.file_name().unwrap_or_default()).exists()
            && path.symlink_metadata().is_err()
            && !paths.reservation(path).exists()
            && other_worktrees.iter().all(|worktree| worktree.path != *path)
    };
    let path = generate_candidates()
        .map(|candidate| {
            worktrees_directory.join(format!("{project_slug}-{candidate}").trim_start_matches('-'))
        })
        .find(is_path_unused)
        .expect("the candidates are infinite");

    let has_conflicting_branch = repository.has_branch(BRANCH_PREFIX.trim_end_matches('/'));
    let branch_prefix = if has_conflicting_branch { FALLBACK_BRANCH_PREFIX } else { BRANCH_PREFIX };
    let is_branch_unused = |branch: &String| {
        !repository.has_branch(branch)
            && repository.find_remote_base(branch).is_none()
            && other_worktrees
                .iter()
                .all(|worktree| worktree.common_dir != common_dir || worktree.branch != *branch)
    };
    let is_managed_branch = existing_branch.is_none();
    let branch = existing_branch.unwrap_or_else(|| {
        let mut branches = generate_candidates().map(|candidate| format!("{branch_prefix}{candidate}"));
        branches.find(is_branch_unused).expect("the candidates are infinite")
    });
    Ok(Worktree { path, common_dir, branch, is_managed_branch, base, hooks })
}
