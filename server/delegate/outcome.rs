//! The rules that determine whether a job that has ended succeeded.

use crate::limits::MAX_SUBJECT_CHARACTERS;
use crate::model::{Flag, Job, JobFailureReason, JobReport, JobStatus, Session, State};
use crate::text::truncate_line;
use crate::transcript::{CommandKind, classify_command};

/// Whether the agent's last turn completed, as opposed to failing or being interrupted.
pub fn has_finished_turn(session: &Session) -> bool {
    session.status.state == State::Done
        || (session.status.state == State::Idle && session.status.cause.is_none())
}

/// Returns a description of the job's tool call limit if `call_count` exceeds it.
pub fn find_exceeded_call_limit(job: &Job, call_count: u32) -> Option<String> {
    let max_tool_calls = job.constraints.max_tool_calls?;
    (call_count > max_tool_calls).then(|| format!("the limit of {max_tool_calls} tool calls"))
}

/// Sets the final status of `report`, and its failure reason. `validation_error` describes how the final message
/// violates the job's schema.
pub fn set_outcome(
    report: &mut JobReport,
    job: &Job,
    session: &Session,
    flags: &[Flag],
    validation_error: Option<String>,
) {
    let (failure_reason, description) =
        classify_failure(report, job, session, flags, validation_error).unzip();
    report.status = match failure_reason {
        None => JobStatus::Success,
        Some(JobFailureReason::Unfinished | JobFailureReason::SchemaMismatch) => JobStatus::Failed,
        Some(_) => JobStatus::Partial,
    };
    report.failure_reason = failure_reason;
    report.reason = description;
}

/// Returns the first reason that applies, with its description.
fn classify_failure(
    report: &JobReport,
    job: &Job,
    session: &Session,
    flags: &[Flag],
    validation_error: Option<String>,
) -> Option<(JobFailureReason, String)> {
    if let Some(limit) = &job.limit_reached {
        return Some((JobFailureReason::Interrupted, format!("it was interrupted at {limit}")));
    }
    if !has_finished_turn(session) {
        let status = &session.status;
        let description = status.reason.clone().unwrap_or_else(|| format!("it is {}", status.state));
        return Some((JobFailureReason::Unfinished, description));
    }
    if let Some(error) = validation_error {
        return Some((
            JobFailureReason::SchemaMismatch,
            format!("its final message does not fit the schema: {error}"),
        ));
    }
    if let Some(limit) = find_exceeded_call_limit(job, report.tool_calls) {
        return Some((JobFailureReason::LimitExceeded, format!("it finished, but past {limit}")));
    }
    if !flags.is_empty() {
        let descriptions: Vec<_> = flags.iter().map(Flag::to_string).collect();
        return Some((JobFailureReason::Flagged, descriptions.join("; ")));
    }
    if let Some(last_check) =
        report.commands.iter().rfind(|run| classify_command(&run.command) == CommandKind::Check)
        && last_check.exit_code.is_none()
        && !last_check.failed
    {
        let command = truncate_line(&last_check.command, MAX_SUBJECT_CHARACTERS);
        return Some((
            JobFailureReason::CheckPending,
            format!("it finished before its check `{command}` did"),
        ));
    }
    if let Some(git_error) = &report.reason {
        return Some((JobFailureReason::ChangesUnknown, git_error.clone()));
    }
    if report.final_message.is_none() {
        return Some((JobFailureReason::NoMessage, "its transcript has no final message".to_owned()));
    }
    None
}
