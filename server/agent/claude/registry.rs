//! Claude's session registry, which has the state even with OSC 7501 switched off.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::transcript::infer_config_directory;
use crate::agent::signal::{RegistryActivity, RegistryState, RegistryWait};
use crate::events::{Event, EventKind};
use crate::model::Millis;
use crate::time::Time;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    status: String,
    waiting_for: Option<String>,
    status_updated_at: Option<Millis>,
}

pub fn get_entry_path(transcript: &Path, pid: u32) -> Option<PathBuf> {
    Some(infer_config_directory(transcript)?.join(format!("sessions/{pid}.json")))
}

/// `None` while the entry is missing or partially written.
pub fn read_entry(path: &Path) -> Option<Event> {
    let Entry { status, waiting_for, status_updated_at } =
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    let at = status_updated_at.map_or_else(Time::now, Time::from_millis);
    Some(Event { at, kind: EventKind::Registry { status, waiting_for } })
}

pub fn decode_entry(status: &str, waiting_for: Option<&str>) -> RegistryState {
    let activity = match status {
        "busy" => RegistryActivity::Busy,
        "idle" => RegistryActivity::Idle,
        "shell" => RegistryActivity::BackgroundCommand,
        _ => RegistryActivity::Other,
    };
    let wait = waiting_for.map(|reason| match reason {
        "dialog open" => RegistryWait::UserDialog,
        _ => RegistryWait::Request,
    });
    RegistryState { activity, wait }
}
