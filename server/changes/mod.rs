//! The changes in each session's checkout: tracking them, detecting conflicts, landing them, and removing merged sessions.

mod background;
mod cleanup;
mod land;
mod tracker;
mod watch;

pub use background::start_background_refresh;
pub use cleanup::CleanupService;
pub use land::LandingService;
pub use tracker::ChangeTracker;
