//! The size and colours of a terminal.

use serde::{Deserialize, Serialize};

use super::{ApiError, RequestError};
use crate::limits::{MAX_COLUMNS, MAX_ROWS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Size {
    /// The smallest size at which agents draw a complete dialog.
    pub const DEFAULT: Self = Self { cols: 80, rows: 24 };
    /// The width of one wide character.
    const MIN_DIMENSION: u16 = 2;

    pub fn clamp_to_limits(self) -> Self {
        Self {
            cols: self.cols.clamp(Self::MIN_DIMENSION, MAX_COLUMNS),
            rows: self.rows.clamp(Self::MIN_DIMENSION, MAX_ROWS),
        }
    }

    pub fn validate(self) -> Result<Self, ApiError> {
        if self != self.clamp_to_limits() {
            let error = RequestError::InvalidTerminalSize {
                min: Self::MIN_DIMENSION,
                max_columns: MAX_COLUMNS,
                max_rows: MAX_ROWS,
            };
            return Err(error.into());
        }
        Ok(self)
    }
}

/// The colours, as red, green and blue, that the keeper reports to a program's colour query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Colors {
    pub foreground: [u8; 3],
    pub background: [u8; 3],
}
