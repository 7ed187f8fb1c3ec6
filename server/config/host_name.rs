//! The key of a `[hosts.NAME]` entry.

use serde::Deserialize;

const MAX_NAME_CHARACTERS: usize = 32;

/// Safe in an id, a URL and a file name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct HostName(pub String);

impl TryFrom<String> for HostName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let has_valid_characters =
            name.chars().all(|character| character.is_alphanumeric() || "-_.".contains(character));
        if has_valid_characters && (1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) {
            return Ok(Self(name));
        }
        Err(format!(
            "a host's name has 1 to {MAX_NAME_CHARACTERS} letters, digits, dots, hyphens and underscores"
        ))
    }
}
