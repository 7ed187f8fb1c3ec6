//! Tracks the failed tool calls of a thread, to detect loops and unresolved failures.

use std::collections::HashMap;

use super::commands::{CommandKind, classify_command};
use super::event::{Action, EntryPosition, Outcome, ToolEffect};
use super::flag_config::FlagConfig;
use crate::limits::MAX_SUBJECT_CHARACTERS;
use crate::text::truncate_line;

#[derive(Clone)]
pub struct Failure {
    pub subject: String,
    pub position: EntryPosition,
    pub count: u32,
    fingerprint: u64,
}

#[derive(Default)]
pub struct FailureTracker {
    /// How often each call, by fingerprint, has failed since the last successful change.
    failure_counts: HashMap<u64, u32>,
    /// The latest loop whose call has not succeeded since.
    pub latest_loop: Option<Failure>,
    failed_write: Option<Failure>,
    failed_check: Option<Failure>,
    /// The last command that is not read-only, which may be an unrecognized write or check.
    failed_mutation: Option<Failure>,
}

impl FailureTracker {
    pub fn reset_counts(&mut self) {
        self.failure_counts.clear();
    }

    pub fn apply(&mut self, at: u64, effect: &ToolEffect, flag_config: &FlagConfig) {
        let has_failed = match effect.outcome {
            Outcome::Unknown => return,
            outcome => outcome == Outcome::Failed,
        };
        let failure = has_failed.then(|| {
            let count =
                *self.failure_counts.entry(effect.fingerprint).and_modify(|count| *count += 1).or_insert(1);
            let subject = truncate_line(effect.target, MAX_SUBJECT_CHARACTERS);
            let position = EntryPosition { entry: effect.entry, at };
            Failure { subject, position, count, fingerprint: effect.fingerprint }
        });
        match &failure {
            Some(failure) if (1..=failure.count).contains(&flag_config.loop_failures) => {
                self.latest_loop = Some(failure.clone())
            }
            Some(_) => {}
            None => {
                self.latest_loop.take_if(|latest_loop| latest_loop.fingerprint == effect.fingerprint);
                self.failure_counts.remove(&effect.fingerprint);
            }
        }
        match effect.action {
            Action::Read | Action::Query => return,
            Action::Other => {}
            Action::Write => {
                self.failed_write = failure;
                self.failed_mutation = None;
            }
            Action::Command => match classify_command(effect.target) {
                CommandKind::ReadOnly => return,
                CommandKind::Check => {
                    self.failed_check = failure;
                    self.failed_mutation = None;
                }
                CommandKind::Mutating => {
                    // The file may have been written by a command instead.
                    let is_named = |failed_write: &mut Failure| {
                        failed_write
                            .subject
                            .rsplit('/')
                            .next()
                            .is_some_and(|name| effect.target.contains(name))
                    };
                    self.failed_write.take_if(|failed_write| !has_failed && is_named(failed_write));
                    self.failed_mutation = failure;
                }
            },
        }
        if !has_failed {
            self.reset_counts();
        }
    }

    /// The last write or check, if it failed.
    pub fn find_unresolved_failure(&self) -> Option<&Failure> {
        [&self.failed_write, &self.failed_check, &self.failed_mutation]
            .into_iter()
            .flatten()
            .max_by_key(|failure| failure.position.entry)
    }
}
