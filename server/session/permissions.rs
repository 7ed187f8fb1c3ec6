//! Limits what an agent can do through the CLI in its own tile. This prevents accidents, not attacks.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::handle::SessionHandle;
use crate::agent::permissions::{get_bounded_descriptor, read_recorded_level};
use crate::agent::{Options, PermissionLevel, SHELL, find_adapter};
use crate::config::Config;
use crate::model::{AccessError, ApiError, SetupChoice, SetupRequest, State};
use crate::terminal::SnapshotScope;
use crate::threads::run_blocking;

/// An agent's first command can run before its transcript is written and a hook has named that file.
const TRANSCRIPT_TIMEOUT: Duration = Duration::from_secs(2);

/// The permissions of the session in whose tile a request was made. A hub forwards them to a host.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts", type = "unknown"))]
pub struct CallerPermissions {
    #[serde(rename = "reach")]
    level: PermissionLevel,
    /// The session is a shell in which no agent runs.
    #[serde(rename = "is_person")]
    is_human: bool,
    /// The id names no session, for example because it was removed. Such a caller may only read.
    #[serde(default)]
    is_unknown: bool,
    /// 0 unless the session is a job; otherwise one more than its parent's.
    #[serde(rename = "depth")]
    pub job_depth: u32,
    /// `None` if the session is unknown or belongs to another server.
    #[serde(skip)]
    pub session: Option<SessionHandle>,
}

impl CallerPermissions {
    /// `is_from_agent` is true if the command's environment shows that an agent started it.
    pub async fn from_session(handle: &SessionHandle, is_from_agent: bool) -> Self {
        let snapshot = handle.get_snapshot();
        let is_human = snapshot.record.agent == SHELL && !snapshot.has_agent && !is_from_agent;
        Self {
            level: if is_human {
                PermissionLevel::Unrestricted
            } else {
                get_min_permission_level(handle).await
            },
            is_human,
            is_unknown: false,
            job_depth: handle.get_job().map_or(0, |job| job.depth),
            session: Some(handle.clone()),
        }
    }

    pub fn for_unknown_session() -> Self {
        Self {
            level: PermissionLevel::ReadOnly,
            is_human: false,
            is_unknown: true,
            job_depth: 0,
            session: None,
        }
    }

    pub fn require_known_session(&self) -> Result<(), ApiError> {
        if self.is_unknown {
            return Err(AccessError::UnknownCaller.into());
        }
        Ok(())
    }

    /// `action` completes the error message "an agent cannot …".
    pub fn require_human_for(&self, action: &str) -> Result<(), ApiError> {
        self.require_known_session()?;
        if self.is_human {
            return Ok(());
        }
        Err(AccessError::HumanRequired { action: action.to_owned() }.into())
    }

    /// Fails if a new session of `agent` with `options` would exceed the caller's level. If `options` has no
    /// permission mode, this sets one, because the user's settings for `agent` would otherwise apply.
    pub(super) fn restrict_permissions(
        &self,
        agent: &str,
        options: &mut Options,
        config: &Config,
    ) -> Result<(), ApiError> {
        if self.is_human {
            return Ok(());
        }
        let mut requested_level = None;
        if let Some(descriptor) = get_bounded_descriptor(agent, options, config) {
            if options.permission_mode.is_none() {
                options.permission_mode = descriptor.choose_mode(self.level).map(str::to_owned);
            }
            requested_level =
                options.permission_mode.as_deref().and_then(|mode| descriptor.get_mode_level(mode));
        }
        if requested_level.unwrap_or(PermissionLevel::Unrestricted) > self.level {
            return Err(AccessError::WiderLaunch.into());
        }
        Ok(())
    }

    /// Fails if a session of `agent` with `options` could edit files in `directory` that the caller cannot. It applies
    /// to a session without a new worktree. Blocks on file I/O.
    pub(super) fn check_directory(
        &self,
        agent: &str,
        options: &Options,
        directory: &Path,
    ) -> Result<(), ApiError> {
        let caller_directory =
            self.session.as_ref().and_then(|session| session.get_record().cwd.canonicalize().ok());
        if self.level == PermissionLevel::Unrestricted
            || get_option_level(agent, options) == Some(PermissionLevel::ReadOnly)
            || caller_directory.is_some_and(|caller_directory| directory.starts_with(caller_directory))
        {
            return Ok(());
        }
        Err(AccessError::WiderDirectory { path: directory.display().to_string() }.into())
    }

    /// Fails if `target` may have a higher level than the caller, or if an agent sends a slash command.
    pub async fn check_prompt_permission(
        &self,
        target: &SessionHandle,
        text: &str,
        config: &Config,
    ) -> Result<(), ApiError> {
        let is_caller_session = self.session.as_ref().is_some_and(|session| session.id == target.id);
        if !is_caller_session && get_max_permission_level(target, config).await > self.level {
            return Err(AccessError::WiderPromptTarget.into());
        }
        if text.trim_start().starts_with('/') {
            self.require_human_for("send slash commands")?;
        }
        Ok(())
    }

    /// An agent may skip a set-up script, but may not trust one or run it again.
    pub fn check_setup_request(&self, request: &SetupRequest) -> Result<(), ApiError> {
        match request.setup {
            Some(SetupChoice::Trust { .. }) => self.require_human_for("trust a set-up script"),
            Some(SetupChoice::Run) => self.require_human_for("run a set-up script again"),
            Some(SetupChoice::Skip) | None => Ok(()),
        }
    }
}

/// Returns a lower bound on the level of the session's agent. It applies when that agent is the caller.
async fn get_min_permission_level(handle: &SessionHandle) -> PermissionLevel {
    let snapshot = handle.get_snapshot();
    if snapshot.record.agent == SHELL {
        // An agent that the user started in a shell reports no mode.
        return PermissionLevel::ReadOnly;
    }
    if snapshot.record.get_adapter().is_none() {
        return PermissionLevel::Unrestricted;
    }
    let option_level = get_option_level(&snapshot.record.agent, &snapshot.record.options);
    let mut current_level = match read_displayed_level(handle).await {
        Some(level) => Some(level),
        None => read_transcript_level(handle).await,
    };
    if option_level.is_none() && current_level.is_none() && snapshot.session.status.state == State::Running {
        let first_activity = handle.wait_for(|session| session.activity.is_some());
        tokio::time::timeout(TRANSCRIPT_TIMEOUT, first_activity).await.ok();
        current_level = read_transcript_level(handle).await;
    }
    option_level.into_iter().chain(current_level).min().unwrap_or(PermissionLevel::ReadOnly)
}

/// Returns an upper bound on the level of the session's agent. It applies when the session is a prompt's target.
async fn get_max_permission_level(handle: &SessionHandle, config: &Config) -> PermissionLevel {
    let snapshot = handle.get_snapshot();
    let record = &snapshot.record;
    if get_bounded_descriptor(&record.agent, &record.options, config).is_none() {
        return PermissionLevel::Unrestricted;
    }
    // Each launch reads the user's settings again, so only a turn of the current launch counts.
    let status = &snapshot.session.status;
    let last_turn_ended_at = snapshot.session.activity.as_ref().and_then(|activity| activity.finished);
    let has_turn = matches!(status.state, State::Running | State::Waiting | State::Done)
        || last_turn_ended_at > Some(status.launched);
    let mut current_level = read_displayed_level(handle).await;
    if current_level.is_none() && status.live && has_turn {
        current_level = read_transcript_level(handle).await;
    }
    get_option_level(&record.agent, &record.options)
        .into_iter()
        .chain(current_level)
        .max()
        .unwrap_or(PermissionLevel::Unrestricted)
}

/// Returns the level of the permission mode in `options`.
fn get_option_level(agent: &str, options: &Options) -> Option<PermissionLevel> {
    find_adapter(agent)?.descriptor().get_mode_level(options.permission_mode.as_deref()?)
}

/// Returns the level of the mode on the screen of a live session.
async fn read_displayed_level(handle: &SessionHandle) -> Option<PermissionLevel> {
    let adapter = handle.get_record().get_adapter().filter(|_| handle.is_live())?;
    let parse_mode = move |terminal| adapter.parse_displayed_mode(&terminal);
    let mode = handle.read_terminal(SnapshotScope::Screen, parse_mode).await.ok()??;
    adapter.descriptor().get_mode_level(mode)
}

/// Returns the level that the agent last recorded in its current transcript.
async fn read_transcript_level(handle: &SessionHandle) -> Option<PermissionLevel> {
    let snapshot = handle.get_snapshot();
    let adapter = snapshot.record.get_adapter()?;
    let transcript_path = snapshot.transcript_sources.list_transcripts().pop()?;
    run_blocking(move || Ok(read_recorded_level(adapter, &transcript_path))).await.ok()?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_caller(level: PermissionLevel, is_human: bool) -> CallerPermissions {
        CallerPermissions { level, is_human, is_unknown: false, job_depth: 0, session: None }
    }

    /// Returns the permission mode of the launch, or `Err` if `caller` may not start it.
    fn restrict_launch(
        caller: &CallerPermissions,
        agent: &str,
        mut options: Options,
    ) -> Result<Option<String>, ()> {
        let config = toml::from_str("").unwrap();
        caller.restrict_permissions(agent, &mut options, &config).map_err(drop)?;
        Ok(options.permission_mode)
    }

    #[test]
    fn an_agent_starts_only_sessions_within_its_own_level() {
        use PermissionLevel::{AutoReview, Edit, ReadOnly, Unrestricted};
        for (level, agent, mode, expected) in [
            (ReadOnly, "codex", None, Ok(Some("read-only"))),
            (ReadOnly, "claude", None, Ok(Some("manual"))),
            (ReadOnly, "codex", Some("workspace-write"), Err(())),
            (Edit, "claude", None, Ok(Some("acceptEdits"))),
            (Edit, "claude", Some("plan"), Ok(Some("plan"))),
            (Edit, "codex", Some("auto-review"), Err(())),
            (AutoReview, "claude", Some("bypassPermissions"), Err(())),
            (AutoReview, "claude", Some("futureMode"), Err(())),
            (AutoReview, "shell", None, Err(())),
            (AutoReview, "custom", None, Err(())),
            (Unrestricted, "codex", None, Ok(Some("workspace-write"))),
            (Unrestricted, "codex", Some("full-access"), Ok(Some("full-access"))),
            (Unrestricted, "shell", None, Ok(None)),
        ] {
            let options = Options { permission_mode: mode.map(str::to_owned), ..Options::default() };
            let actual = restrict_launch(&build_caller(level, false), agent, options);
            assert_eq!(actual, expected.map(|mode| mode.map(str::to_owned)), "{level:?} {agent} {mode:?}");
        }
    }

    #[test]
    fn extra_arguments_need_an_unrestricted_caller() {
        let options = Options { args: vec!["--search".to_owned()], ..Options::default() };
        for (level, expected) in
            [(PermissionLevel::AutoReview, Err(())), (PermissionLevel::Unrestricted, Ok(None))]
        {
            assert_eq!(restrict_launch(&build_caller(level, false), "codex", options.clone()), expected);
        }
    }

    #[test]
    fn a_human_keeps_the_mode_of_the_agents_own_settings() {
        let human = build_caller(PermissionLevel::Unrestricted, true);
        assert_eq!(restrict_launch(&human, "codex", Options::default()), Ok(None));
    }

    #[test]
    fn only_a_human_trusts_or_reruns_a_setup_script() {
        let callers = [
            build_caller(PermissionLevel::Unrestricted, true),
            build_caller(PermissionLevel::Unrestricted, false),
            CallerPermissions::for_unknown_session(),
        ];
        for (setup, expected) in [
            (Some(SetupChoice::Trust { digest: "abc".to_owned() }), [true, false, false]),
            (Some(SetupChoice::Run), [true, false, false]),
            (Some(SetupChoice::Skip), [true; 3]),
            (None, [true; 3]),
        ] {
            let request = SetupRequest { setup };
            assert_eq!(
                callers.each_ref().map(|caller| caller.check_setup_request(&request).is_ok()),
                expected
            );
        }
    }
}
