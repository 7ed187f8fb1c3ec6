//! Creates jobs within the configured limits, and returns their reports.

use std::sync::Arc;

use super::report::{ReportBuilder, load_report};
use super::{schema, validator};
use crate::agent;
use crate::config::DelegateConfig;
use crate::context::AppContext;
use crate::git::Repository;
use crate::keyed_lock::KeyedLock;
use crate::model::{
    ApiError, Job, JobConstraints, JobError, JobReport, JobStatus, NewJob, NewSession, Session, SessionId,
};
use crate::process::Operation;
use crate::session::{CallerPermissions, Launcher, SessionHandle, SessionRegistry};
use crate::threads::run_blocking;

pub struct JobService {
    context: Arc<AppContext>,
    registry: Arc<SessionRegistry>,
    launcher: Arc<Launcher>,
    report_builder: Arc<ReportBuilder>,
    /// Keyed by the parent's id. A parent creates one job at a time, so that `max_jobs` counts the earlier ones.
    creation_locks: KeyedLock<Option<SessionId>>,
}

impl JobService {
    pub fn new(
        context: Arc<AppContext>,
        registry: Arc<SessionRegistry>,
        launcher: Arc<Launcher>,
        report_builder: Arc<ReportBuilder>,
    ) -> Self {
        Self { context, registry, launcher, report_builder, creation_locks: KeyedLock::default() }
    }

    /// The session of `caller` becomes the job's parent.
    pub async fn create_job(
        &self,
        NewJob { session: mut request, constraints }: NewJob,
        caller: Option<CallerPermissions>,
        operation: Operation,
    ) -> Result<Session, ApiError> {
        if !agent::get_capabilities(&request.agent).timeline {
            let available = agent::list_names_with(|capabilities| capabilities.timeline);
            return Err(JobError::JobAgentUnsupported { agent: request.agent, available }.into());
        }
        request.prompt = Some(build_prompt(request.prompt.as_deref(), &constraints)?);
        if let Some(schema) = &constraints.schema {
            validator::check_schema(&self.context.binary, schema).await?;
        }
        let parent =
            caller.as_ref().and_then(|caller| caller.session.as_ref()).map(SessionHandle::get_session);
        if request.repo.is_none() {
            request.repo = parent.as_ref().map(|parent| parent.cwd.clone());
        }
        if self.can_inherit_changes(&request).await? {
            request.snapshot.get_or_insert(true);
        }

        let parent_id = parent.map(|parent| parent.id);
        let _creation_guard = self.creation_locks.lock(parent_id.clone()).await;
        let DelegateConfig { max_depth, max_jobs } = self.context.config.load().await?.delegate;
        let depth = caller.as_ref().map_or(1, |caller| caller.job_depth + 1);
        if depth > max_depth {
            return Err(JobError::JobsTooDeep { max_depth }.into());
        }
        if self.registry.count_running_jobs(parent_id.as_ref()) >= max_jobs {
            return Err(JobError::TooManyJobs { max_jobs }.into());
        }
        request.job = Some(Job {
            parent: parent_id,
            depth,
            constraints,
            status: JobStatus::Running,
            limit_reached: None,
            retry: None,
        });
        self.launcher.create_session(request, caller, operation).await
    }

    /// Whether `request` creates a worktree at the `HEAD` of a checkout, whose uncommitted changes can be copied.
    async fn can_inherit_changes(&self, request: &NewSession) -> Result<bool, ApiError> {
        if request.base.is_some() || request.branch.is_some() || request.worktree == Some(false) {
            return Ok(false);
        }
        let directory = self.context.resolve_path(request.repo.as_deref().unwrap_or_default());
        let git = self.context.git.clone();
        run_blocking(move || {
            let repository = Repository::discover(&git, &directory).ok().flatten();
            Ok(repository.is_some_and(|repository| repository.get_checkout().is_some()))
        })
        .await
    }

    /// For a job that is still running, returns a report of its progress.
    pub async fn get_report(&self, handle: &SessionHandle) -> Result<JobReport, ApiError> {
        let job = require_job(handle)?;
        if job.status != JobStatus::Running {
            return self.wait_for_report(handle).await;
        }
        let (report, _flags) = self.report_builder.build_report(handle, &job).await?;
        Ok(report)
    }

    /// Waits until the job has ended, and returns its stored report.
    pub async fn wait_for_report(&self, handle: &SessionHandle) -> Result<JobReport, ApiError> {
        let job = require_job(handle)?;
        handle.wait_for(|session| session.job != Some(JobStatus::Running)).await?;
        let cause = match load_report(handle).await {
            Ok(Some(report)) => return Ok(report),
            Ok(None) => "its report could not be stored".to_owned(),
            Err(error) => error.message,
        };
        Ok(self.report_builder.build_failure_report(handle, &job, &cause).await)
    }
}

fn require_job(handle: &SessionHandle) -> Result<Job, ApiError> {
    handle.get_job().ok_or_else(|| JobError::NotAJob { name: handle.get_name() }.into())
}

/// Validates `prompt` and `constraints`, and returns `prompt` with the instruction to follow the schema, if any.
fn build_prompt(prompt: Option<&str>, constraints: &JobConstraints) -> Result<String, ApiError> {
    let prompt = prompt.filter(|prompt| !prompt.trim().is_empty()).ok_or(JobError::JobWithoutPrompt)?;
    if constraints.max_minutes.is_some_and(|minutes| minutes <= 0.0) {
        return Err(JobError::InvalidTimeLimit.into());
    }
    let Some(schema) = &constraints.schema else { return Ok(prompt.to_owned()) };
    Ok(format!("{prompt}\n\n{}", schema::build_schema_prompt(schema)))
}
