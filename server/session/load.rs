//! Loading the stored sessions. A file that cannot be read is never overwritten or deleted.

use anyhow::{Error, Result, anyhow};

use super::layout::check_state_format;
use super::record::SessionRecord;
use crate::paths::{SessionDirectory, StatePaths};
use crate::store;

/// Returns the records that can be loaded, and an error for each other session directory.
pub fn load_records(paths: &StatePaths) -> Result<(Vec<SessionRecord>, Vec<Error>)> {
    let mut records = Vec::new();
    let mut errors = Vec::new();
    for entry in std::fs::read_dir(paths.sessions())? {
        let directory = SessionDirectory(entry?.path());
        match store::load::<SessionRecord>(&directory.record()) {
            // A copy of a session's directory under another name is skipped, since it would be a second owner.
            Ok(Some(record)) if directory.0.ends_with(&record.id.0) => records.push(record),
            Ok(None) if directory.events().exists() => {
                errors.push(anyhow!("{} is missing", directory.record().display()));
            }
            Err(error) if directory.0.is_dir() => errors.push(error),
            Ok(_) | Err(_) => {}
        }
    }
    Ok((records, errors))
}

/// Returns the errors that a server would report on loading the state directory.
pub fn list_load_errors(paths: &StatePaths) -> Vec<Error> {
    let mut errors = Vec::from_iter(check_state_format(paths).err());
    if let Ok((_, record_errors)) = load_records(paths) {
        errors.extend(record_errors);
    }
    errors
}
