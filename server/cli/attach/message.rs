//! What an attached viewer sends to its session.

use bytes::Bytes;

use crate::model::Size;

#[derive(Debug, PartialEq)]
pub enum ViewerMessage {
    Keys(Bytes),
    /// An SGR mouse report.
    Pointer(Bytes),
    Size(Size),
    Focus(bool),
    /// Acknowledges one frame of output.
    Ack,
}
