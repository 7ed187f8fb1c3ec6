//! The paths of the routes that a hub calls on its own initiative. The route table uses the same constants.

pub const REMOVED_SESSIONS_PATH: &str = "/removed";
pub const MARK_READ_PATH: &str = "/sessions/{id}/read";

/// The placeholder in a route's path for the id of a session, a removed session or a device.
pub const ID_PLACEHOLDER: &str = "{id}";
