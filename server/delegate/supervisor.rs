//! The task that enforces a job's constraints and computes its result. Each step is stored, so that the
//! next server can continue.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use tracing::instrument;

use super::outcome::{find_exceeded_call_limit, has_finished_turn, set_outcome};
use super::report::{ReportBuilder, load_report, store_report};
use super::{schema, validator};
use crate::context::AppContext;
use crate::model::{
    ApiError, Cause, FlagKind, Job, JobReport, JobStatus, Millis, Prompt, Retry, Session, State,
};
use crate::session::{Launcher, SessionHandle, SessionRegistry, input, teardown};
use crate::time::Time;

/// The time for an agent to end its turn after Esc, before its processes are terminated.
const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(3);
/// A turn's last message or error can reach the disk after the signal that the turn has ended.
const TRANSCRIPT_TIMEOUT: Duration = Duration::from_secs(5);
/// The time for the finished turn's alert to be sent, and for the agent to redraw its input box.
const SUSPEND_DELAY: Duration = Duration::from_millis(500);

struct JobSupervisor {
    context: Arc<AppContext>,
    launcher: Arc<Launcher>,
    report_builder: Arc<ReportBuilder>,
    handle: SessionHandle,
}

/// Starts a supervisor for each current and future session that is a running job.
pub fn start_job_supervisors(
    context: Arc<AppContext>,
    registry: &Arc<SessionRegistry>,
    launcher: Arc<Launcher>,
    report_builder: Arc<ReportBuilder>,
) {
    registry.spawn_for_each_session(move |handle| {
        let supervisor = JobSupervisor {
            context: context.clone(),
            launcher: launcher.clone(),
            report_builder: report_builder.clone(),
            handle,
        };
        supervisor.supervise_job()
    });
}

impl JobSupervisor {
    #[instrument(name = "job", skip_all, fields(session = %self.handle.id))]
    async fn supervise_job(self) {
        let handle = &self.handle;
        if handle.get_job().is_none_or(|job| job.status != JobStatus::Running) {
            return;
        }
        let Some(status) = self.wait_for_final_status().await else { return };
        // The suspension precedes the status, so that a prompt sent after `--wait` cannot race with it.
        if has_finished_turn(&handle.get_session()) {
            tokio::time::sleep(SUSPEND_DELAY).await;
            // This fails if a draft, a new turn or a background command would be lost.
            if let Err(error) = teardown::suspend_session(&self.context.paths, handle).await {
                tracing::debug!("cannot suspend the finished job: {error}");
            }
        }
        if let Err(error) = handle.set_job_status(status).await {
            tracing::warn!("cannot store the status of job {}: {error}", handle.id);
        }
    }

    /// Also stores the report. Returns `None` if the session is removed first.
    async fn wait_for_final_status(&self) -> Option<JobStatus> {
        // The previous server may have exited between storing the report and updating the status.
        if let Ok(Some(report)) = load_report(&self.handle).await {
            return Some(report.status);
        }
        let report = self.wait_for_final_report().await?;
        let status = report.status;
        if let Err(error) = store_report(&self.handle, report).await {
            tracing::error!("cannot store the report of job {}: {error}", self.handle.id);
            return Some(JobStatus::Failed);
        }
        Some(status)
    }

    async fn wait_for_final_report(&self) -> Option<JobReport> {
        loop {
            let job = self.handle.get_job()?;
            match self.run_step(&job).await {
                Ok(None) => {}
                Ok(Some(report)) => return Some(report),
                Err(_) if self.handle.is_removed() => return None,
                Err(error) => {
                    tracing::error!("cannot supervise job {}: {error}", self.handle.id);
                    return Some(
                        self.report_builder.build_failure_report(&self.handle, &job, &error.message).await,
                    );
                }
            }
        }
    }

    /// Returns `None` after it has updated the job, which then needs another step.
    async fn run_step(&self, job: &Job) -> Result<Option<JobReport>, ApiError> {
        let handle = &self.handle;
        if job.limit_reached.is_some() {
            self.interrupt_job().await?;
        } else if let Some(limit) = self.wait_for_turn_end(job).await? {
            handle.update_job(|job| job.limit_reached = Some(limit)).await?;
            return Ok(None);
        }
        let session = self.wait_for_transcript(job).await;
        let (mut report, flags) = self.report_builder.build_report(handle, job).await?;
        let mut validation_error = None;
        if let Some(schema) = &job.constraints.schema
            && has_finished_turn(&session)
        {
            let message = report.final_message.as_deref().unwrap_or_default();
            match validator::validate_message(&self.context.binary, schema, message).await? {
                Ok(output) => report.output = Some(output),
                Err(violation) if job.retry.is_some() || job.limit_reached.is_some() => {
                    validation_error = Some(violation)
                }
                Err(violation) => {
                    let retry = Retry { at: Time::now().millis(), flags: flags.clone() };
                    handle.update_job(|job| job.retry = Some(retry)).await?;
                    let text = schema::build_retry_prompt(schema, &violation);
                    let Err(error) =
                        self.launcher.send_prompt(handle, Prompt { text, when_ready: true }).await
                    else {
                        return Ok(None);
                    };
                    validation_error = Some(format!("{violation}; it could not be asked again: {error}"));
                }
            }
        }
        set_outcome(&mut report, job, &session, &flags, validation_error);
        Ok(Some(report))
    }

    /// Returns `None` when the turn has ended, or the description of a limit that was reached before that.
    async fn wait_for_turn_end(&self, job: &Job) -> Result<Option<String>, ApiError> {
        let find_exceeded_limit =
            |session: &Session| find_exceeded_call_limit(job, session.activity.as_ref()?.tool_calls);
        let age =
            Duration::from_millis(Time::now().millis().saturating_sub(self.handle.get_session().created));
        let time_limit =
            job.constraints.max_minutes.and_then(|minutes| Duration::try_from_secs_f64(minutes * 60.0).ok());
        let remaining_time = time_limit.map_or(Duration::MAX, |time_limit| time_limit.saturating_sub(age));
        let end = self
            .handle
            .wait_for(|session| has_turn_ended(session, job) || find_exceeded_limit(session).is_some());
        match timeout(remaining_time, end).await {
            Ok(result) => {
                let session = result?;
                Ok(if has_turn_ended(&session, job) { None } else { find_exceeded_limit(&session) })
            }
            Err(_elapsed) => {
                let is_stalled = self.handle.get_session().flags.contains(&FlagKind::Stalled.to_string());
                let stall_note = if is_stalled { ", while it was stalled" } else { "" };
                Ok(job
                    .constraints
                    .max_minutes
                    .map(|minutes| format!("the limit of {minutes} minutes{stall_note}")))
            }
        }
    }

    /// Waits until the transcript has the ended turn's error or last message, and returns the session's state.
    async fn wait_for_transcript(&self, job: &Job) -> Session {
        let has_error_detail = |session: &Session| {
            session.status.cause != Some(Cause::ApiError) || session.status.detail.is_some()
        };
        if timeout(TRANSCRIPT_TIMEOUT, self.handle.wait_for(has_error_detail)).await.is_err() {
            tracing::debug!("the transcript has no error after {TRANSCRIPT_TIMEOUT:?}");
        }
        let session = self.handle.get_session();
        let last_message = self.handle.wait_for(|session| has_completed_turn_in_transcript(session, job));
        if has_finished_turn(&session) && timeout(TRANSCRIPT_TIMEOUT, last_message).await.is_err() {
            tracing::debug!("the transcript has no completed turn after {TRANSCRIPT_TIMEOUT:?}");
        }
        session
    }

    /// Sends Esc, which closes the turn in the transcript, and then stops the session. Esc alone ends neither
    /// Codex's commands nor background sub-agents, which could change files after the report.
    async fn interrupt_job(&self) -> Result<(), ApiError> {
        let is_busy = |session: &Session| matches!(session.status.state, State::Running | State::Waiting);
        let session = self.handle.get_session();
        if is_busy(&session) && session.activity.is_some_and(|activity| activity.running_subagents == 0) {
            if let Err(error) = input::send_raw_input(&self.handle, "\x1b".into()).await {
                tracing::debug!("cannot send Esc: {error}");
            }
            timeout(INTERRUPT_TIMEOUT, self.handle.wait_for(|session| !is_busy(session))).await.ok();
        }
        teardown::stop_session(&self.context.paths, &self.handle).await?;
        Ok(())
    }
}

/// When the job was asked to correct its final message. Only a turn that ended later counts.
fn get_retry_time(job: &Job) -> Option<Millis> {
    job.retry.as_ref().map(|retry| retry.at)
}

fn has_completed_turn_in_transcript(session: &Session, job: &Job) -> bool {
    session.activity.as_ref().and_then(|activity| activity.finished) > get_retry_time(job)
}

fn has_turn_ended(session: &Session, job: &Job) -> bool {
    match session.status.state {
        State::Failed | State::Stopped => true,
        State::Done => Some(session.status.since) > get_retry_time(job),
        // Codex changes from `Done` to `Idle` at the next key, possibly while no server was running.
        State::Idle => {
            session.status.cause == Some(Cause::Interrupted) || has_completed_turn_in_transcript(session, job)
        }
        State::Starting | State::Running | State::Waiting | State::Unreachable => false,
    }
}
