//! Resolves the repository, base and set-up script of a new session. All functions block on git.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::request::{ValidatedRequest, filter_non_blank};
use crate::agent::ADAPTERS;
use crate::context::AppContext;
use crate::git::{Base, ChangeSet, Git, Hooks, RemoteBranch, Repository, WorktreeSource};
use crate::model::{LaunchError, NewSession, Omission, Setup, SetupChoice};
use crate::session::registry::SessionRegistry;
use crate::session::setup;

const FETCH_TIMEOUT: Duration = Duration::from_secs(5);

/// The inputs of a new session that do not depend on its name.
#[derive(Default)]
pub struct StartPoint {
    pub repository: Option<Repository>,
    /// Set if the session gets a worktree, as is `worktree_source`.
    pub worktree_base: Option<WorktreeBase>,
    pub worktree_source: Option<WorktreeSource>,
    /// A trusted set-up script.
    pub setup_script: Option<String>,
    /// The requested remote branches that could not be fetched within [`FETCH_TIMEOUT`].
    pub unfetched_branches: Vec<String>,
    pub omissions: Vec<Omission>,
}

pub struct WorktreeBase {
    pub base: Base,
    /// The branch to check out. If `None`, a new one is created.
    pub existing_branch: Option<String>,
    pub hooks: Hooks,
}

pub fn resolve_start_point(
    context: &AppContext,
    registry: &SessionRegistry,
    validated_request: &ValidatedRequest,
) -> Result<StartPoint> {
    let ValidatedRequest { original: request, source_directory, .. } = validated_request;
    let git = &context.git;
    let base_name = filter_non_blank(&request.base);
    let branch_name = filter_non_blank(&request.branch);
    let has_base_or_branch = base_name.is_some() || branch_name.is_some();
    let inherits_changes = request.snapshot == Some(true);
    let needs_worktree = request.worktree.unwrap_or(request.conversation.is_none());
    let repository = match Repository::discover(git, source_directory)? {
        Some(repository) if needs_worktree => repository,
        _ if has_base_or_branch || inherits_changes => {
            let path = source_directory.display().to_string();
            return Err(LaunchError::StartPointWithoutWorktree { path }.into());
        }
        repository => return Ok(StartPoint { repository, ..StartPoint::default() }),
    };
    let checkout = repository.get_checkout();
    if inherits_changes && (has_base_or_branch || checkout.is_none()) {
        return Err(LaunchError::InvalidSnapshot.into());
    }

    let unfetched_branches = fetch_remote_branches(git, &repository, request)?;
    let (base, commit) = resolve_base_and_commit(&repository, base_name, branch_name)?;
    let mut setup_script = None;
    if !matches!(request.setup, Some(SetupChoice::Skip))
        && let Some(setup) = setup::find_commit_setup(&context.paths, &repository, &commit, inherits_changes)?
    {
        setup_script =
            Some(setup::require_trust(&context.paths, &repository, setup, request.setup.as_ref())?);
    }
    let mut omissions = Vec::new();
    if !inherits_changes && branch_name.is_none() {
        omissions.extend(find_uncommitted_work(git, registry, &repository, &base));
    }
    let source = WorktreeSource {
        checkout,
        main_directory: repository.find_main_directory()?,
        inherits_changes,
        instruction_file_names: ADAPTERS
            .iter()
            .map(|adapter| adapter.descriptor().local_instructions)
            .collect(),
    };
    let hooks = Hooks::list_installed(
        git,
        &repository.get_common_dir(),
        source.checkout.as_ref(),
        &source.main_directory,
        &base,
    )?;
    let existing_branch = branch_name.map(|branch| get_local_branch_name(&repository, branch));
    Ok(StartPoint {
        repository: Some(repository),
        worktree_base: Some(WorktreeBase { base, existing_branch, hooks }),
        worktree_source: Some(source),
        setup_script,
        unfetched_branches,
        omissions,
    })
}

/// Returns the set-up that a new session with these parameters would run. It fetches nothing.
pub fn preview_setup(
    context: &AppContext,
    raw_path: Option<&str>,
    base_name: Option<&str>,
    branch_name: Option<&str>,
    is_job: bool,
) -> Result<Option<Setup>> {
    let directory = context.resolve_directory(raw_path)?;
    let Some(repository) = Repository::discover(&context.git, &directory)? else { return Ok(None) };
    let inherits_changes =
        is_job && base_name.is_none() && branch_name.is_none() && repository.get_checkout().is_some();
    let (_, commit) = resolve_base_and_commit(&repository, base_name, branch_name)?;
    setup::find_commit_setup(&context.paths, &repository, &commit, inherits_changes)
}

/// Reports the uncommitted changes of the session that is on the branch of `base`, which a new worktree lacks.
fn find_uncommitted_work(
    git: &Git,
    registry: &SessionRegistry,
    repository: &Repository,
    base: &Base,
) -> Option<Omission> {
    if base.get_remote_branch().is_some() {
        return None;
    }
    let branch = base.get_local_branch()?;
    let common_dir = repository.get_common_dir();
    registry.list_snapshots().iter().find_map(|snapshot| {
        let worktree = snapshot.record.worktree.as_ref()?;
        if worktree.common_dir != common_dir || snapshot.session.branch.as_deref() != Some(branch) {
            return None;
        }
        let change_set = ChangeSet::compute(git, &worktree.get_checkout().ok()?, None).ok()??;
        let file_count = change_set.summary.uncommitted;
        let session_name = snapshot.record.name.clone();
        (file_count > 0).then_some(Omission::UncommittedWork { session_name, file_count })
    })
}

/// Fetches the remote branches that `request` names, and returns those that failed or timed out. A fetch that
/// times out continues in the background, and its result then appears as a move of the base.
fn fetch_remote_branches(git: &Git, repository: &Repository, request: &NewSession) -> Result<Vec<String>> {
    let mut unfetched_bases = Vec::new();
    if let Some(name) = filter_non_blank(&request.base).map(str::trim) {
        unfetched_bases.extend(repository.find_base(name));
    }
    if let Some(name) = filter_non_blank(&request.branch).map(str::trim) {
        unfetched_bases.extend(repository.find_base(name).or_else(|| repository.find_remote_base(name)));
    }
    unfetched_bases.retain(|base| base.get_remote_branch().is_some());
    unfetched_bases.dedup();

    let (sender, receiver) = mpsc::channel();
    for base in unfetched_bases.clone() {
        let Some((remote, branch_name)) = base.get_remote_branch() else { continue };
        let branch = RemoteBranch::new(remote, branch_name);
        let git = git.clone();
        let sender = sender.clone();
        let common_dir = repository.get_common_dir();
        let main_directory = repository.find_main_directory()?;
        std::thread::spawn(move || match branch.fetch(&git, &common_dir, &main_directory, Duration::MAX) {
            Ok(true) => {
                sender.send(base).ok();
            }
            Ok(false) => {}
            Err(error) => tracing::warn!("cannot fetch {branch}: {error:#}"),
        });
    }
    drop(sender);
    let deadline = Instant::now() + FETCH_TIMEOUT;
    while let Ok(fetched_base) = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        unfetched_bases.retain(|base| *base != fetched_base);
    }
    Ok(unfetched_bases.into_iter().map(|base| base.name).collect())
}

/// Returns the base, by default `HEAD`, and the commit to check out: the tip of `branch_name`, or else the base's.
fn resolve_base_and_commit(
    repository: &Repository,
    base_name: Option<&str>,
    branch_name: Option<&str>,
) -> Result<(Base, String)> {
    let repository_path = repository.find_main_directory()?.display().to_string();
    let base_name = base_name.map(str::trim);
    let Some(base) = repository.find_base(base_name.unwrap_or("HEAD")) else {
        let error = match base_name {
            Some(name) => LaunchError::UnknownBase { repository: repository_path, revision: name.to_owned() },
            None => LaunchError::EmptyRepository { repository: repository_path },
        };
        return Err(error.into());
    };
    let Some(branch_name) = branch_name else { return Ok((base.clone(), base.commit)) };
    let branch = get_local_branch_name(repository, branch_name);
    match repository
        .find_base(&format!("refs/heads/{branch}"))
        .or_else(|| repository.find_remote_base(&branch))
    {
        Some(tip) => Ok((base, tip.commit)),
        None => Err(LaunchError::UnknownStartBranch { repository: repository_path, branch }.into()),
    }
}

/// Maps a remote-tracking branch such as `origin/fix` to `fix`.
fn get_local_branch_name(repository: &Repository, branch_name: &str) -> String {
    let branch_name = branch_name.trim();
    repository
        .find_base(branch_name)
        .as_ref()
        .and_then(Base::get_local_branch)
        .unwrap_or(branch_name)
        .to_owned()
}
