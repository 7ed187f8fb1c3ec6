//! Throttles PTY reads to 1 MiB/s for 2 s after input to another session, so that high-volume output
//! does not use every core and increase keystroke latency.
//!
//! A keeper that receives keys updates the modification time of a marker file that all keepers share.
//! This works for every kind of viewer, and without the server.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

/// While throttled, a keeper reads this much in each `SLICE_DURATION`.
const SLICE_BYTES: usize = 16 * 1024;
/// Shorter than the idle gap at which a `ViewerStream` treats an output burst as finished.
const SLICE_DURATION: Duration = Duration::from_millis(16);
/// How long the throttle applies after a keystroke.
const THROTTLE_DURATION: Duration = Duration::from_secs(2);
const MIN_MARKER_UPDATE_INTERVAL: Duration = Duration::from_millis(500);

pub struct ReadThrottle {
    marker_path: PathBuf,
    marker_updated_at: Option<Instant>,
    slice_start: Instant,
    bytes_read_in_slice: usize,
    resume_at: Option<Instant>,
}

impl ReadThrottle {
    pub fn new(marker_path: PathBuf, now: Instant) -> Self {
        Self {
            marker_path,
            marker_updated_at: None,
            slice_start: now,
            bytes_read_in_slice: 0,
            resume_at: None,
        }
    }

    pub fn record_local_input(&mut self, now: Instant) {
        self.resume_at = None;
        if self
            .marker_updated_at
            .is_none_or(|marker_updated_at| now - marker_updated_at >= MIN_MARKER_UPDATE_INTERVAL)
        {
            self.marker_updated_at = Some(now);
            File::create(&self.marker_path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        }
    }

    pub fn record_read(&mut self, byte_count: usize, now: Instant) {
        self.bytes_read_in_slice += byte_count;
        if self.bytes_read_in_slice < SLICE_BYTES {
            return;
        }
        let slice_end = self.slice_start + SLICE_DURATION;
        self.resume_at = (slice_end > now && self.has_recent_input_elsewhere(now)).then_some(slice_end);
        self.slice_start = self.resume_at.unwrap_or(now);
        self.bytes_read_in_slice = 0;
    }

    /// Returns when reading resumes, or `None` if it is not paused.
    pub fn get_resume_time(&self, now: Instant) -> Option<Instant> {
        self.resume_at.filter(|&resume_at| resume_at > now)
    }

    fn has_recent_input_elsewhere(&self, now: Instant) -> bool {
        if self.marker_updated_at.is_some_and(|marker_updated_at| now - marker_updated_at < THROTTLE_DURATION)
        {
            return false;
        }
        let Ok(modified_at) = fs::metadata(&self.marker_path).and_then(|metadata| metadata.modified()) else {
            return false;
        };
        modified_at.elapsed().is_ok_and(|age| age < THROTTLE_DURATION)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throttles_only_high_volume_output_after_input_to_another_session() {
        let directory = tempfile::tempdir().unwrap();
        let marker_path = directory.path().join("typing");
        let now = Instant::now();
        let [mut interactive, mut high_volume, mut low_volume] =
            [(); 3].map(|()| ReadThrottle::new(marker_path.clone(), now));
        let read_one_slice = |throttle: &mut ReadThrottle, now| {
            throttle.record_read(SLICE_BYTES, now);
            throttle.get_resume_time(now)
        };
        assert_eq!(read_one_slice(&mut high_volume, now), None);

        interactive.record_local_input(now);
        assert_eq!(read_one_slice(&mut high_volume, now), Some(now + SLICE_DURATION));
        assert_eq!(read_one_slice(&mut interactive, now), None);
        assert_eq!(read_one_slice(&mut low_volume, now + SLICE_DURATION), None);

        File::open(&marker_path).unwrap().set_modified(SystemTime::now() - THROTTLE_DURATION).unwrap();
        assert_eq!(read_one_slice(&mut high_volume, now + SLICE_DURATION), None);
    }

    #[test]
    fn pauses_after_a_full_slice_until_the_slice_ends_or_local_input_arrives() {
        let directory = tempfile::tempdir().unwrap();
        let marker_path = directory.path().join("typing");
        let now = Instant::now();
        ReadThrottle::new(marker_path.clone(), now).record_local_input(now);
        let mut throttle = ReadThrottle::new(marker_path, now);

        throttle.record_read(SLICE_BYTES - 1, now);
        assert_eq!(throttle.get_resume_time(now), None);
        throttle.record_read(1, now);
        assert_eq!(throttle.get_resume_time(now), Some(now + SLICE_DURATION));
        assert_eq!(throttle.get_resume_time(now + SLICE_DURATION), None);

        throttle.record_local_input(now);
        assert_eq!(throttle.get_resume_time(now), None);
    }
}
