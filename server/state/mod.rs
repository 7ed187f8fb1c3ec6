//! A session's state as a pure function of its events and the time.
//!
//! [`ReducerState`] keeps the latest value of each signal, in its agent-neutral form, and
//! [`evaluate_status`] applies the rules to them.

mod explain;
mod lifecycle;
mod missing_hooks;
mod missing_signals;
mod osc7501;
mod reducer;
mod rules;
#[cfg(test)]
mod tests;
mod timestamped;
mod transcript_sources;
mod turn_state;
mod turns;
mod waiting;

pub use explain::describe_event;
pub use missing_signals::find_missing_capability;
pub use reducer::{ReducerState, ResumeTarget};
pub use rules::evaluate_status;
pub use transcript_sources::TranscriptSources;
pub use waiting::{WaitState, find_wait};
