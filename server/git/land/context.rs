//! The inputs that planning and executing one landing step share.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use git2::Oid;
use tempfile::TempDir;

use crate::fs_util;
use crate::git::base::ResolvedBase;
use crate::git::config::GitConfig;
use crate::git::format_branch_ref;
use crate::git::history::BranchTip;
use crate::git::hooks::find_hooks_override;
use crate::git::open_repository;
use crate::git::trees::InMemoryRepository;
use crate::git::{Base, ChangeSet, Checkout, Git, Repository, Worktree, parse_oid};
use crate::model::{LandAction, LandError, LandRequest};
use crate::process::ExternalCommand;

const TEMPORARY_PREFIX: &str = "agentgrid-land-";
/// The timeout of a fetch without which the step can still continue.
const OPTIONAL_FETCH_TIMEOUT: Duration = Duration::from_secs(30);

pub struct LandContext {
    pub(super) git: Git,
    pub(super) change_set: Arc<ChangeSet>,
    pub(super) worktree: Worktree,
    /// The repository's main checkout, or its git directory if it is bare.
    pub(super) main_directory: PathBuf,
    pub(super) request: LandRequest,
    /// The commit subject if the request has no message.
    pub(super) default_subject: String,
    /// The session's base, or the branch that the request names instead.
    pub(super) base: Base,
    pub(super) hooks_override: Option<PathBuf>,
    /// In the worktree's git directory. It holds the staging index, and the objects of a preview.
    pub(super) temporary_directory: TempDir,
    is_preview: bool,
}

impl LandContext {
    pub fn new(
        git: Git,
        change_set: Arc<ChangeSet>,
        worktree: Worktree,
        main_directory: PathBuf,
        request: LandRequest,
        default_subject: String,
    ) -> Result<Self> {
        let checkout = change_set.get_checkout();
        // The session's worktree lock is held, so these are those of a server that was killed.
        let is_leftover =
            |entry: &DirEntry| entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX);
        for entry in fs_util::list_entries(&checkout.git_dir).filter(is_leftover) {
            fs_util::delete(&entry.path())?;
        }
        Ok(Self {
            base: select_base(&worktree, &request)?,
            hooks_override: find_hooks_override(
                &git,
                &change_set.snapshot.config,
                checkout,
                &main_directory,
                &worktree.base,
            ),
            temporary_directory: TempDir::with_prefix_in(TEMPORARY_PREFIX, &checkout.git_dir)?,
            is_preview: false,
            git,
            change_set,
            worktree,
            main_directory,
            request,
            default_subject,
        })
    }

    /// Sends new objects to the temporary directory, so that a plan that is only shown leaves none behind.
    pub fn into_preview(self) -> Result<Self> {
        let info_directory = self.get_preview_objects().join("info");
        std::fs::create_dir_all(&info_directory)?;
        let objects = self.get_checkout().common_dir.join("objects");
        // The file has one path on each line, so it names a link instead of a path that may contain a newline.
        std::os::unix::fs::symlink(objects, self.temporary_directory.path().join("shared-objects"))?;
        std::fs::write(info_directory.join("alternates"), "../shared-objects")?;
        Ok(Self { is_preview: true, ..self })
    }

    fn get_preview_objects(&self) -> PathBuf {
        self.temporary_directory.path().join("objects")
    }

    pub(super) fn get_checkout(&self) -> &Checkout {
        self.change_set.get_checkout()
    }

    pub(super) fn get_config(&self) -> &GitConfig {
        &self.change_set.snapshot.config
    }

    pub(super) fn get_message(&self) -> Option<&str> {
        self.request.message.as_deref().filter(|message| !message.trim().is_empty())
    }

    pub(super) fn has_explicit_base(&self) -> bool {
        get_explicit_branch(&self.request).is_some()
    }

    /// A branch that the request names is the only tip, whatever its counterpart holds.
    pub(super) fn resolve_base(&self, repository: &git2::Repository) -> Result<ResolvedBase> {
        if !self.has_explicit_base() {
            return Ok(self.change_set.base.clone());
        }
        let mut resolved = self.base.resolve(repository, self.get_config(), self.change_set.snapshot.head)?;
        resolved.tips =
            vec![BranchTip { name: self.base.name.clone(), commit: parse_oid(&self.base.commit)? }];
        Ok(resolved)
    }

    /// Runs in the session's worktree with the user's hooks.
    pub(super) fn build_command(&self) -> Result<ExternalCommand> {
        let mut command = self.git.build_command_in_checkout(self.get_checkout())?;
        if let Some(directory) = &self.hooks_override {
            command.env("AGENTGRID_HOOKS", directory).arg("--config-env=core.hooksPath=AGENTGRID_HOOKS");
        }
        Ok(command)
    }

    /// For planning, which runs no hook.
    pub(super) fn build_command_without_hooks(&self) -> Result<ExternalCommand> {
        let mut command = self.git.build_command_in_checkout(self.get_checkout())?;
        self.get_config().disable_hooks(&mut command);
        if self.is_preview {
            command.env("GIT_OBJECT_DIRECTORY", self.get_preview_objects());
        }
        Ok(command)
    }

    /// Opens the repository with the objects that [`Self::build_command_without_hooks`] has written.
    pub(super) fn open_memory_repository(&self) -> Result<InMemoryRepository> {
        let memory_repository = InMemoryRepository::open(&self.get_checkout().common_dir)?;
        if self.is_preview {
            memory_repository.0.odb()?.add_disk_alternate(&self.get_preview_objects().to_string_lossy())?;
        }
        Ok(memory_repository)
    }

    /// Creates an unsigned commit that no branch will point at.
    pub(super) fn create_temporary_commit(&self, tree: Oid, parents: &[Oid]) -> Result<Oid> {
        let mut command = self.build_command_without_hooks()?;
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(&format!("GIT_{role}_NAME"), "agentgrid");
            command.env(&format!("GIT_{role}_EMAIL"), "agentgrid@localhost");
        }
        command.args(["commit-tree", "--no-gpg-sign", "-m", "Temporary commit", &tree.to_string()]);
        for parent in parents {
            command.args(["-p", &parent.to_string()]);
        }
        parse_oid(&command.read_line()?)
    }

    /// False if git certainly has no hook called `name`, so that no process has to be started for it.
    pub(super) fn may_have_hook(&self, name: &str) -> bool {
        let config = self.get_config();
        config.get("core.hookspath").is_some()
            || config.list_entries("hook.").next().is_some()
            || self.get_checkout().common_dir.join("hooks").join(name).exists()
    }

    pub(super) fn read_head(&self) -> Result<Oid> {
        Ok(open_repository(&self.get_checkout().git_dir)?.refname_to_id("HEAD")?)
    }
}

fn get_explicit_branch(request: &LandRequest) -> Option<&str> {
    request.into.as_deref().map(str::trim).filter(|name| !name.is_empty())
}

fn select_base(worktree: &Worktree, request: &LandRequest) -> Result<Base> {
    let Some(name) = get_explicit_branch(request) else { return Ok(worktree.base.clone()) };
    let repository = Repository::open(&worktree.common_dir)?;
    let branch = repository
        .find_base(&format_branch_ref(name))
        .or_else(|| repository.find_base(&format!("refs/remotes/{name}")));
    match branch.filter(|branch| branch.reference.is_some()) {
        Some(branch) => Ok(branch),
        None => Err(LandError::UnknownBranch { branch: name.to_owned() }.into()),
    }
}

/// Fetches the remote branch that `request` merges from or proposes to. Returns its name if that failed and the
/// step can continue with the last fetch. A request that names a plan is not fetched for again.
pub fn fetch_base(
    git: &Git,
    worktree: &Worktree,
    main_directory: &Path,
    request: &LandRequest,
) -> Result<Option<String>> {
    let base = select_base(worktree, request)?;
    let is_explicitly_local = get_explicit_branch(request).is_some() && base.get_remote_branch().is_none();
    let needs_fetch = match request.step {
        LandAction::Update | LandAction::HandOver => !is_explicitly_local,
        LandAction::PullRequest => true,
        LandAction::Commit | LandAction::Merge | LandAction::Squash | LandAction::Push => false,
    };
    if !needs_fetch || request.plan.is_some() {
        return Ok(None);
    }
    let common_dir = &worktree.common_dir;
    let Some(upstream) = base.find_upstream(&open_repository(common_dir)?, &git.read_config(common_dir)?)
    else {
        return Ok(None);
    };
    if request.step == LandAction::Update && base.get_remote_branch().is_some() {
        if !upstream.fetch(git, common_dir, main_directory, Duration::MAX)? {
            return Err(LandError::BaseMissing { base: base.name }.into());
        }
        return Ok(None);
    }
    let result = upstream.fetch(git, common_dir, main_directory, OPTIONAL_FETCH_TIMEOUT);
    git.get_operation().check_cancelled()?;
    Ok((!result.unwrap_or(false)).then(|| upstream.to_string()))
}
