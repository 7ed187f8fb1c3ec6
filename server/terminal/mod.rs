//! The keeper's terminal emulator, which does no I/O. It matches xterm.js, so that a snapshot and the
//! output after it give a browser the same screen and history as the keeper has.

mod ansi_writer;
mod charset;
mod cursor;
mod edit;
mod effects;
mod emulator;
mod interface;
mod modes;
mod osc;
mod packed_line;
mod painter;
mod parser;
mod print;
mod query;
mod resize;
mod row;
mod row_storage;
mod screen;
mod sequence;
mod set_mode;
mod sgr_cache;
mod snapshot;
mod style;
mod width;

pub use self::effects::{Report, SideEffects};
pub use self::interface::{Cursor, Terminal};
pub use self::modes::RESET_INPUT_MODES;
pub use self::painter::Painter;
pub use self::snapshot::SnapshotScope;
