//! Deserializing JSON that a host sent. Every [`SessionId`](super::SessionId) in it becomes `ID@HOST`, so
//! that a host can refer only to its own sessions.
//!
//! Serde passes no context to `deserialize_with` functions, so [`parse_from_host`] puts the host's name in
//! a scoped variable. Outside that scope, these functions deserialize a value unchanged.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{ApiError, Millis};

const MAX_ID_CHARACTERS: usize = 32;
/// The largest timestamp that a JavaScript `Date` accepts.
const MAX_TIMESTAMP_MILLIS: Millis = 8_640_000_000_000_000;

tokio::task_local! {
    static SOURCE_HOST: String;
}

/// Runs `parse`, and treats all that it deserializes as sent by `host`.
pub fn parse_from_host<T>(host: &str, parse: impl FnOnce() -> T) -> T {
    SOURCE_HOST.sync_scope(host.to_owned(), parse)
}

fn get_source_host() -> Option<String> {
    SOURCE_HOST.try_get().ok()
}

/// Splits `ID@HOST` into the id and the host name.
pub fn split_host_suffix(id: &str) -> Option<(&str, &str)> {
    id.rsplit_once('@')
}

/// Appends `@HOST` to a host's id.
pub(super) fn deserialize_id<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let id = String::deserialize(input)?;
    let Some(host) = get_source_host() else { return Ok(id) };
    if !(1..=MAX_ID_CHARACTERS).contains(&id.len()) || !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(D::Error::custom(format!(
            "an id must be 1 to {MAX_ID_CHARACTERS} ASCII letters or digits"
        )));
    }
    Ok(format!("{id}@{host}"))
}

/// Replaces the host name that a host reports with the name that this server has for it.
pub(super) fn deserialize_host_name<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let reported_name = Option::deserialize(input)?;
    Ok(get_source_host().or(reported_name))
}

/// Rejects a host's timestamp that the page could not format. `T` is `Millis` or `Option<Millis>`.
pub(super) fn deserialize_timestamp<'de, D, T>(input: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Copy + Into<Option<Millis>>,
{
    let timestamp = T::deserialize(input)?;
    if timestamp.into().is_some_and(|millis| millis > MAX_TIMESTAMP_MILLIS) && get_source_host().is_some() {
        return Err(D::Error::custom(format!("a timestamp exceeds {MAX_TIMESTAMP_MILLIS}")));
    }
    Ok(timestamp)
}

/// Discards a host's URL unless its scheme is HTTP or HTTPS, since the page renders it as a link.
pub(super) fn deserialize_link<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let url = Option::<String>::deserialize(input)?;
    if get_source_host().is_none() {
        return Ok(url);
    }
    Ok(url.filter(|url| url.starts_with("https://") || url.starts_with("http://")))
}

/// Applies [`ApiError::attribute_to_host`] to an error inside a host's successful response.
pub(super) fn deserialize_error<'de, D: Deserializer<'de>>(input: D) -> Result<Option<ApiError>, D::Error> {
    let error = Option::<ApiError>::deserialize(input)?;
    let Some(host) = get_source_host() else { return Ok(error) };
    Ok(error.map(|error| error.attribute_to_host(&host)))
}

#[cfg(test)]
mod tests {
    use serde::de::DeserializeOwned;
    use serde_json::{Value, json};

    use super::*;
    use crate::model::{CommitSummary, Conflict, Progress, PurgePlan, SessionBatch, SessionId};

    fn parse_remote<T: DeserializeOwned>(json: Value) -> serde_json::Result<T> {
        parse_from_host("remote", || serde_json::from_value(json))
    }

    #[test]
    fn qualifies_session_ids_in_objects_and_in_arrays_of_fields() {
        for json in
            [json!({"sessions": ["a1", "b2"], "base": null, "files": []}), json!([["a1", "b2"], null, []])]
        {
            let conflict: Conflict = parse_remote(json).unwrap();
            assert_eq!(conflict.sessions, [SessionId("a1@remote".into()), SessionId("b2@remote".into())]);
        }
    }

    #[test]
    fn qualifies_a_session_id_in_a_flattened_field() {
        let json = json!({"id": "a1", "name": "fix", "agent": "shell", "removed": 1, "dropped_caches": []});
        assert_eq!(parse_remote::<PurgePlan>(json).unwrap().removal.id.0, "a1@remote");
    }

    #[test]
    fn leaves_other_ids_unchanged() {
        assert_eq!(parse_remote::<CommitSummary>(json!({"id": "a1", "subject": ""})).unwrap().id, "a1");
    }

    #[test]
    fn leaves_ids_unchanged_after_the_scope_has_ended() {
        parse_remote::<SessionId>(json!("a1")).unwrap();
        assert_eq!(serde_json::from_value::<SessionId>(json!("a1@other")).unwrap().0, "a1@other");
    }

    #[test]
    fn rejects_ids_that_are_not_alphanumeric() {
        for id in [json!("a1@other"), json!("../a1"), json!(""), json!(12345678), json!("a".repeat(33))] {
            assert!(parse_remote::<SessionId>(id.clone()).is_err(), "{id}");
        }
    }

    #[test]
    fn rejects_a_timestamp_that_javascript_cannot_represent() {
        let parse =
            |started| parse_remote::<Progress>(json!({"description": "", "started": started, "output": ""}));
        assert!(parse(MAX_TIMESTAMP_MILLIS).is_ok());
        assert!(parse(MAX_TIMESTAMP_MILLIS + 1).is_err());
    }

    #[test]
    fn discards_links_with_other_schemes() {
        let parse = |url| parse_from_host("remote", || deserialize_link(json!(url)).unwrap());
        assert_eq!(parse("https://example.com/1").as_deref(), Some("https://example.com/1"));
        assert_eq!(parse("javascript:alert(1)"), None);
    }

    #[test]
    fn names_the_host_in_the_error_of_a_batch() {
        let json = json!({"sessions": [], "error": {"code": "bad_agent", "message": "no agent"}});
        assert_eq!(parse_remote::<SessionBatch>(json).unwrap().error.unwrap().message, "on remote: no agent");
    }
}
