//! What processing a program's output produces, apart from changes to the screen.

#[derive(Debug, Default)]
pub struct SideEffects {
    /// Output for viewers. Has only complete sequences and characters, and no queries.
    pub output: Vec<u8>,
    /// Replies to the program's queries, in order.
    pub replies: Vec<u8>,
    pub reports: Vec<Report>,
    /// The last OSC 52 sequence in `output`.
    pub clipboard_sequence: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    /// The body of an OSC 7501.
    Status(String),
    /// The new title, after a change.
    Title(String),
}
