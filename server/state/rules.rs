//! The rules that determine the state, in order of precedence.

use std::time::Duration;

use super::lifecycle::{EndReason, Lifecycle};
use super::timestamped::{Timestamped, get_time};
use super::turn_state::TurnState;
use super::{ReducerState, explain, waiting};
use crate::agent::signal::{RegistryActivity, ReportedState};
use crate::events::Turn;
use crate::model::{Cause, Millis, Request, State, StateRule, Status};
use crate::time::Time;

/// How long the registry may report idle before a hook reports how the turn ended, or the next one starts.
const REGISTRY_GRACE_PERIOD: Duration = Duration::from_millis(500);

pub struct Evaluation {
    pub status: Status,
    pub rule: StateRule,
    /// When the result changes even without an event.
    pub expires_at: Option<Time>,
}

struct RuleMatch {
    state: State,
    since: Time,
    rule: StateRule,
    cause: Option<Cause>,
    detail: Option<String>,
    resets_at: Option<Millis>,
    request: Option<Request>,
    expires_at: Option<Time>,
}

impl RuleMatch {
    fn new(state: State, since: Time, rule: StateRule) -> Self {
        Self {
            state,
            since,
            rule,
            cause: None,
            detail: None,
            resets_at: None,
            request: None,
            expires_at: None,
        }
    }

    fn with_cause(self, cause: Cause) -> Self {
        Self { cause: Some(cause), ..self }
    }
}

pub fn evaluate_status(reducer: &ReducerState, now: Time) -> Evaluation {
    let rule_match = match_lifecycle(reducer).or_else(|| match_request(reducer)).unwrap_or_else(|| {
        let main_thread_match = match_osc_status(reducer)
            .or_else(|| match_registry(reducer, now))
            .unwrap_or_else(|| match_last_turn(reducer));
        apply_background_work(reducer, main_thread_match)
    });
    let unread_suspend =
        reducer.lifecycle_events.suspend_request.as_ref().filter(|was_unread| was_unread.value);
    let result_at = if rule_match.state == State::Done {
        Some(rule_match.since)
    } else {
        unread_suspend.map(|request| request.at)
    };
    let mut status = Status {
        state: rule_match.state,
        since: rule_match.since.millis(),
        reason: None,
        cause: rule_match.cause,
        detail: rule_match.detail,
        unread: reducer.read_at < result_at,
        launched: reducer.run_started_at.millis(),
        live: reducer.is_live(),
        exit: reducer.lifecycle_events.get_unrequested_exit(),
        request: rule_match.request,
        resets_at: rule_match.resets_at,
        last_prompt: reducer.turns.last_prompt.as_ref().map(|prompt| prompt.value.clone()),
        last_reply: reducer.turns.last_reply.as_ref().map(|reply| reply.value.clone()),
    };
    status.reason = explain::format_reason(&status);
    Evaluation { status, rule: rule_match.rule, expires_at: rule_match.expires_at }
}

/// The agent's signals count only while the lifecycle is `Running`.
fn match_lifecycle(reducer: &ReducerState) -> Option<RuleMatch> {
    let build_starting_match = |rule| RuleMatch::new(State::Starting, reducer.run_started_at, rule);
    let rule_match = match reducer.lifecycle_events.get_lifecycle() {
        Lifecycle::Queued => build_starting_match(StateRule::Queued).with_cause(Cause::Queued),
        Lifecycle::Launching => build_starting_match(StateRule::Launching),
        Lifecycle::SettingUp => build_starting_match(StateRule::SettingUp).with_cause(Cause::SettingUp),
        Lifecycle::Running => return None,
        Lifecycle::Stopping { since, is_suspending } => {
            let cause = if is_suspending { Cause::Suspended } else { Cause::StoppedByUser };
            RuleMatch::new(State::Idle, since, StateRule::Stopping).with_cause(cause)
        }
        Lifecycle::Ended { at, reason } => {
            let launch_failure = reducer.lifecycle_events.launch_failure.as_ref();
            RuleMatch {
                detail: launch_failure.map(|message| message.value.clone()),
                ..match_end_reason(at, reason)
            }
        }
    };
    Some(rule_match)
}

fn match_end_reason(at: Time, reason: EndReason) -> RuleMatch {
    let (state, cause, rule) = match reason {
        EndReason::Suspended => (State::Stopped, Cause::Suspended, StateRule::Suspended),
        EndReason::Restored => (State::Stopped, Cause::Restored, StateRule::Restored),
        EndReason::StoppedByUser => (State::Stopped, Cause::StoppedByUser, StateRule::StoppedByUser),
        EndReason::LaunchFailed => (State::Failed, Cause::LaunchFailed, StateRule::LaunchFailed),
        EndReason::SetupFailed => (State::Failed, Cause::SetupFailed, StateRule::SetupFailed),
        EndReason::ExitedNormally => (State::Stopped, Cause::Exited, StateRule::ExitedNormally),
        EndReason::ExitedWithError => (State::Failed, Cause::Exited, StateRule::ExitedWithError),
        EndReason::KeeperLost => (State::Stopped, Cause::KeeperLost, StateRule::KeeperLost),
    };
    RuleMatch::new(state, at, rule).with_cause(cause)
}

fn match_request(reducer: &ReducerState) -> Option<RuleMatch> {
    let wait = waiting::find_wait(reducer)?;
    Some(RuleMatch { request: Some(wait.request), ..RuleMatch::new(State::Waiting, wait.since, wait.rule) })
}

fn match_osc_status(reducer: &ReducerState) -> Option<RuleMatch> {
    let record = reducer.status_records.main.as_ref()?;
    let quirks = reducer.get_quirks();
    let build_match = |state, rule| RuleMatch {
        detail: record.report.message.clone(),
        ..RuleMatch::new(state, record.since, rule)
    };
    let last_turn = match_last_turn(reducer);
    let rule_match = match record.report.state {
        ReportedState::Done | ReportedState::Error
            if reducer.turns.conversation_left_at > Some(record.since) =>
        {
            last_turn
        }
        ReportedState::Working | ReportedState::Blocked => {
            let mut running = build_match(State::Running, StateRule::OscWorking);
            if quirks.has_stale_working_message {
                running.detail = None;
            }
            running
        }
        ReportedState::Idle
            if quirks.reports_idle_after_result && matches!(last_turn.state, State::Done | State::Failed) =>
        {
            last_turn
        }
        ReportedState::Done => build_match(State::Done, StateRule::OscDone),
        ReportedState::Idle => RuleMatch {
            cause: last_turn.cause.filter(|&cause| cause == Cause::Interrupted),
            ..build_match(State::Idle, StateRule::OscIdle)
        },
        ReportedState::Error => {
            let failed = build_match(State::Failed, StateRule::OscError);
            if last_turn.state == State::Failed {
                RuleMatch { since: failed.since, rule: failed.rule, ..last_turn }
            } else if reducer.get_adapter().is_some() {
                failed.with_cause(Cause::ApiError)
            } else {
                failed
            }
        }
    };
    Some(rule_match)
}

fn match_registry(reducer: &ReducerState, now: Time) -> Option<RuleMatch> {
    let &Timestamped { at, value: registry } = reducer.registry.as_ref()?;
    if registry.activity == RegistryActivity::Busy {
        return Some(RuleMatch::new(State::Running, at, StateRule::RegistryBusy));
    }
    let last_turn = match_last_turn(reducer);
    // A sub-agent that outlives a turn starts another turn when it ends.
    let outlives_turn =
        |subagent: &TurnState| subagent.is_running() || subagent.get_end_time() > Some(last_turn.since);
    let expects_hook = match last_turn.state {
        State::Running => true,
        State::Done => reducer.turns.subagents.values().any(outlives_turn),
        _ => false,
    };
    let deadline = last_turn.since.max(at).plus(REGISTRY_GRACE_PERIOD);
    let rule_match = if expects_hook && now < deadline {
        let rule = StateRule::RegistryGracePeriod;
        RuleMatch { expires_at: Some(deadline), ..RuleMatch::new(State::Running, at, rule) }
    } else if last_turn.state == State::Running {
        RuleMatch::new(State::Idle, at, StateRule::RegistryIdle)
    } else {
        last_turn
    };
    Some(rule_match)
}

/// The state according to hooks and the transcript.
fn match_last_turn(reducer: &ReducerState) -> RuleMatch {
    let left_at = reducer.turns.conversation_left_at;
    let current_turn = reducer.turns.main.turn.as_ref().filter(|turn| Some(turn.at) > left_at);
    let Some(&Timestamped { at, value: ref turn }) = current_turn else {
        let since =
            left_at.max(get_time(&reducer.lifecycle_events.started)).unwrap_or(reducer.run_started_at);
        return RuleMatch::new(State::Idle, since, StateRule::NoTurn);
    };
    match turn {
        Turn::Started => RuleMatch::new(State::Running, at, StateRule::TurnStarted),
        Turn::Finished { .. } => RuleMatch::new(State::Done, at, StateRule::TurnFinished),
        Turn::Interrupted => {
            RuleMatch::new(State::Idle, at, StateRule::TurnInterrupted).with_cause(Cause::Interrupted)
        }
        Turn::Failed { message, usage_limit, resets_at } => RuleMatch {
            cause: Some(if *usage_limit { Cause::UsageLimit } else { Cause::ApiError }),
            detail: Some(message.clone()),
            resets_at: *resets_at,
            ..RuleMatch::new(State::Failed, at, StateRule::TurnFailed)
        },
    }
}

/// Adjusts the state of the `main` thread for sub-agents, background commands and an unfinished turn.
fn apply_background_work(reducer: &ReducerState, main: RuleMatch) -> RuleMatch {
    let subagents = &reducer.turns.subagents;
    let has_running_subagent = subagents.values().any(TurnState::is_running);
    let has_only_commands = reducer.get_registry_activity() == Some(RegistryActivity::BackgroundCommand);
    let reports_main_thread_only = reducer.get_quirks().reports_main_thread_only;
    let last_turn = match_last_turn(reducer);
    match main.state {
        State::Done | State::Running if has_only_commands && last_turn.state == State::Done => {
            RuleMatch::new(State::Done, last_turn.since, StateRule::RegistryBackgroundCommand)
                .with_cause(Cause::BackgroundCommand)
        }
        State::Running
            if reducer.registry.is_none()
                && let Some(record) = &reducer.status_records.main
                && record.report.is_background_only =>
        {
            RuleMatch::new(State::Done, record.at, StateRule::OscBackgroundCommand)
                .with_cause(Cause::BackgroundCommand)
        }
        State::Running if has_running_subagent && last_turn.state == State::Done => {
            RuleMatch { detail: None, ..main.with_cause(Cause::Subagents) }
        }
        // Other agents count their sub-agents themselves, and may not signal their end.
        State::Done | State::Idle if has_running_subagent && reports_main_thread_only => {
            RuleMatch::new(State::Running, main.since, StateRule::SubagentRunning)
                .with_cause(Cause::Subagents)
        }
        // For other agents, an internal operation such as compacting ends like a sub-agent, without a new result.
        State::Done if reports_main_thread_only => {
            let since = subagents.values().filter_map(TurnState::get_end_time).fold(main.since, Time::max);
            RuleMatch { since, ..main }
        }
        State::Idle if reducer.has_unfinished_turn() => main.with_cause(if reducer.is_stopped_by_user() {
            Cause::StoppedMidTurn
        } else {
            Cause::TurnAborted
        }),
        _ => main,
    }
}
