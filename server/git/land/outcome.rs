//! The result of a landing step's action.

use git2::Oid;

#[derive(Default)]
pub struct Outcome {
    /// Where the plan's branch now points, if not at the session's commit.
    pub commit: Option<Oid>,
    pub is_up_to_date: bool,
    pub url: Option<String>,
    pub note: Option<String>,
    pub prompt: Option<String>,
    pub warnings: Vec<String>,
}
