//! Identifies the event behind an alert, so that each event causes one alert.

use crate::model::{AlertKind, Millis, Session, State};

pub struct AlertKey {
    pub kind: AlertKind,
    request_id: Option<String>,
    pub since: Millis,
}

impl PartialEq for AlertKey {
    /// Either `request_id` or `since` may match, because the request id changes within one wait as its dialog
    /// and hook arrive.
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && (self.request_id == other.request_id || self.since == other.since)
    }
}

impl AlertKey {
    /// Returns `None` if the state of `session` causes no alert.
    pub fn from_session(session: &Session) -> Option<Self> {
        let kind = match session.status.state {
            State::Waiting => AlertKind::Waiting,
            State::Done => AlertKind::Done,
            State::Failed => AlertKind::Failed,
            _ => return None,
        };
        let request_id = session.status.request.as_ref().map(|request| request.id.clone());
        Some(Self { kind, request_id, since: session.status.since })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_key(kind: AlertKind, request_id: Option<&str>, since: Millis) -> AlertKey {
        AlertKey { kind, request_id: request_id.map(str::to_owned), since }
    }

    #[test]
    fn keys_of_one_kind_are_equal_if_the_request_or_the_start_time_matches() {
        let key = build_key(AlertKind::Waiting, Some("a"), 1);
        assert!(key == build_key(AlertKind::Waiting, Some("b"), 1));
        assert!(key == build_key(AlertKind::Waiting, None, 1));
        assert!(key == build_key(AlertKind::Waiting, Some("a"), 2));
        assert!(key != build_key(AlertKind::Waiting, Some("b"), 2));
    }

    #[test]
    fn keys_of_different_kinds_are_never_equal() {
        assert!(build_key(AlertKind::Done, None, 1) != build_key(AlertKind::Failed, None, 1));
    }
}
