//! Points in time.

use std::fs::Metadata;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::model::Millis;

/// Microseconds since the Unix epoch, a resolution at which a session's events have distinct times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub u64);

impl Time {
    pub fn now() -> Self {
        Self(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64)
    }

    pub fn from_millis(millis: Millis) -> Self {
        Self(millis.saturating_mul(1000))
    }

    /// When a file was last written.
    pub fn from_modification_time(metadata: &Metadata) -> Option<Self> {
        Some(Self(metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_micros() as u64))
    }

    /// In this machine's time zone, by a `strftime` format.
    pub fn format_local(self, format: &str) -> String {
        let timestamp = jiff::Timestamp::from_millisecond(self.millis() as i64).unwrap_or_default();
        timestamp.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
    }

    pub fn millis(self) -> Millis {
        self.0 / 1000
    }

    /// The duration from now until this time, or zero if it has passed.
    pub fn remaining(self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(Self::now().0))
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_micros() as u64))
    }
}
