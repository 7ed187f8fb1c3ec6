//! A job's report: its final message, and the commands and changes that its transcripts and git show.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::activity::{ActivityService, SessionTranscripts, trace};
use crate::changes::ChangeTracker;
use crate::model::{ApiError, Flag, Job, JobFailureReason, JobReport, JobStatus, Session};
use crate::session::SessionHandle;
use crate::store;
use crate::threads::run_blocking;

pub async fn load_report(handle: &SessionHandle) -> Result<Option<JobReport>, ApiError> {
    let path = handle.directory.job_report();
    run_blocking(move || store::load(&path)).await
}

pub async fn store_report(handle: &SessionHandle, report: JobReport) -> Result<(), ApiError> {
    let path = handle.directory.job_report();
    run_blocking(move || store::save(&path, &report)).await
}

pub struct ReportBuilder {
    activity_service: Arc<ActivityService>,
    change_tracker: Arc<ChangeTracker>,
}

impl ReportBuilder {
    pub fn new(activity_service: Arc<ActivityService>, change_tracker: Arc<ChangeTracker>) -> Self {
        Self { activity_service, change_tracker }
    }

    /// Returns a report with the status `Running`, and the flags of which that report lists only the kinds.
    pub(super) async fn build_report(
        &self,
        handle: &SessionHandle,
        job: &Job,
    ) -> Result<(JobReport, Vec<Flag>), ApiError> {
        let session = handle.get_session();
        let has_worktree = session.worktree;
        let mut report = build_empty_report(session, job);
        let mut flags = job.retry.clone().map_or_default(|retry| retry.flags);
        let query = self.activity_service.query_transcripts(handle, move |transcripts| {
            add_transcript_data(&mut report, transcripts)?;
            flags.extend(transcripts.list_current_flags());
            Ok((report, flags))
        });
        let (mut report, flags) = query.await?;
        report.flags = Vec::from_iter(BTreeSet::from_iter(flags.iter().map(|flag| flag.kind)));
        // In a shared directory, git cannot distinguish the job's changes from those of others.
        if has_worktree {
            match self.change_tracker.list_edited_files(handle).await {
                Ok(files) => report.files_changed = files,
                Err(error) => report.reason = Some(format!("git cannot list its changes: {error}")),
            }
        }
        Ok((report, flags))
    }

    /// Returns a report with the data that is still available, for a job whose supervision failed with `cause`.
    pub(super) async fn build_failure_report(
        &self,
        handle: &SessionHandle,
        job: &Job,
        cause: &str,
    ) -> JobReport {
        let report = match self.build_report(handle, job).await {
            Ok((report, _flags)) => report,
            Err(error) => {
                tracing::debug!("cannot read the job's transcripts: {error}");
                build_empty_report(handle.get_session(), job)
            }
        };
        JobReport {
            status: JobStatus::Failed,
            failure_reason: Some(JobFailureReason::SupervisionFailed),
            reason: Some(format!("its outcome is unknown: {cause}")),
            ..report
        }
    }
}

fn build_empty_report(session: Session, job: &Job) -> JobReport {
    JobReport {
        id: session.id,
        name: session.name,
        parent: job.parent.clone(),
        status: JobStatus::Running,
        failure_reason: None,
        reason: None,
        final_message: None,
        output: None,
        retried: job.retry.is_some(),
        cwd: session.cwd,
        branch: session.branch,
        files_changed: Vec::new(),
        commands: Vec::new(),
        tool_calls: 0,
        flags: Vec::new(),
    }
}

fn add_transcript_data(report: &mut JobReport, transcripts: &SessionTranscripts) -> anyhow::Result<()> {
    let mut changed_files = BTreeSet::new();
    for thread in transcripts.threads() {
        let mut trace = trace::build_session_trace(transcripts, &thread.metadata.id)?;
        if !thread.metadata.is_subagent {
            report.final_message = trace.reports.pop();
        }
        report.tool_calls += thread.summary.tool_calls;
        report.commands.extend(trace.commands);
        changed_files.extend(trace.files_changed);
    }
    report.files_changed = Vec::from_iter(changed_files);
    Ok(())
}
