//! The result of one check.

use serde::Serialize;

#[derive(Serialize)]
pub struct Finding {
    pub subject: String,
    pub level: Level,
    pub detail: String,
    #[serde(rename = "advice")]
    pub hint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// An optional feature is unavailable or degraded.
    Warning,
    /// Sessions do not work correctly.
    #[serde(rename = "problem")]
    Error,
}

impl Finding {
    pub fn ok(subject: &str, detail: impl ToString) -> Self {
        Self { subject: subject.to_owned(), level: Level::Ok, detail: detail.to_string(), hint: None }
    }

    pub fn warning(subject: &str, detail: impl ToString, hint: impl ToString) -> Self {
        Self { level: Level::Warning, hint: Some(hint.to_string()), ..Self::ok(subject, detail) }
    }

    pub fn error(subject: &str, detail: impl ToString, hint: impl ToString) -> Self {
        Self { level: Level::Error, ..Self::warning(subject, detail, hint) }
    }
}
