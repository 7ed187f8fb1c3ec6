//! The records of OSC 7501, the Program Status Protocol.

use std::collections::BTreeMap;
use std::path::Path;

use super::timestamped::{Timestamped, impl_retained_timestamps};
use crate::agent::signal::{ReportedState, StatusReport, StatusUpdate};
use crate::agent::{self, Adapter};
use crate::time::Time;

/// The maximum number of records with an id.
const MAX_PART_RECORDS: usize = 64;

pub struct StatusRecord {
    /// The time of the latest report.
    pub at: Time,
    /// The time of the first report of this state.
    pub since: Time,
    pub report: StatusReport,
}

impl_retained_timestamps!(StatusRecord { retained: [at, since], ignored: [report] });

impl StatusRecord {
    fn is_result(&self) -> bool {
        matches!(self.report.state, ReportedState::Done | ReportedState::Error)
    }

    /// A blocked report with another message is another request.
    fn is_continued_by(&self, report: &StatusReport) -> bool {
        self.report.state == report.state
            && (report.state != ReportedState::Blocked || self.report.message == report.message)
    }
}

#[derive(Default)]
pub struct StatusRecords {
    /// The record of the program as a whole.
    pub main: Option<StatusRecord>,
    /// The records of its parts, such as a sub-agent or a start-up dialog, by id.
    parts: BTreeMap<String, StatusRecord>,
    /// The name of the reporting program.
    app: Option<Timestamped<String>>,
    // Without these three events, an older report that compaction keeps would appear to be current.
    previous_main_at: Option<Time>,
    cleared_at: Option<Time>,
    reporter_exited_at: Option<Time>,
}

impl_retained_timestamps!(StatusRecords {
    retained: [main, parts, app, previous_main_at, cleared_at, reporter_exited_at],
    ignored: [],
});

impl StatusRecords {
    pub fn apply(&mut self, at: Time, update: StatusUpdate) {
        match update {
            StatusUpdate::Report(report) => self.apply_report(at, report),
            StatusUpdate::Clear { id: Some(id) } => {
                self.parts.retain(|part_id, _| !Path::new(part_id).starts_with(&id))
            }
            StatusUpdate::Clear { id: None } => *self = Self { cleared_at: Some(at), ..Self::default() },
        }
    }

    fn apply_report(&mut self, at: Time, report: StatusReport) {
        if let Some(app) = &report.app {
            self.app = Some(Timestamped::new(at, app.clone()));
        }
        if let Some(id) = report.id.clone() {
            if self.parts.len() < MAX_PART_RECORDS || self.parts.contains_key(&id) {
                self.parts.insert(id, StatusRecord { at, since: at, report });
            }
            return;
        }
        let idle_keeps_result =
            self.get_adapter().is_some_and(|adapter| adapter.descriptor().quirks.reports_idle_after_result);
        let mut since = at;
        match &self.main {
            Some(previous) if previous.is_continued_by(&report) => since = previous.since,
            Some(previous)
                if previous.is_result() && report.state == ReportedState::Idle && idle_keeps_result =>
            {
                return;
            }
            Some(previous) => self.previous_main_at = Some(previous.at),
            None => {}
        }
        self.main = Some(StatusRecord { at, since, report });
    }

    /// A program that has exited is neither working nor blocked, but its result remains.
    pub fn handle_reporter_exit(&mut self, at: Time) {
        if let Some(previous) = self.main.take_if(|main| !main.is_result()) {
            self.previous_main_at = Some(previous.at);
        }
        self.parts.clear();
        self.app = None;
        self.reporter_exited_at = Some(at);
    }

    /// Returns the adapter of the reporting program.
    pub fn get_adapter(&self) -> Option<&'static dyn Adapter> {
        agent::find_adapter_by_app(&self.app.as_ref()?.value)
    }

    pub fn find_blocked(&self) -> Option<&StatusRecord> {
        self.main
            .iter()
            .chain(self.parts.values())
            .find(|record| record.report.state == ReportedState::Blocked)
    }
}
