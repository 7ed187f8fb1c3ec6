//! Resolves a user's query to an item: by its id, else by its exact name, else by a prefix of its id.

use super::{ApiError, RequestError};

/// From the weakest to the strongest. An id outranks a name, so one item's name cannot shadow another's id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchKind {
    Prefix,
    Name,
    Id,
}

impl MatchKind {
    pub fn classify(query: &str, id: &str, name: &str) -> Option<Self> {
        if id == query {
            Some(Self::Id)
        } else if name == query {
            Some(Self::Name)
        } else if !query.is_empty() && id.starts_with(query) {
            Some(Self::Prefix)
        } else {
            None
        }
    }
}

/// Returns the item that matches `query` best. `score` returns an item's id and match kind; `noun` names the items in errors.
pub fn resolve_by_id_or_name<T>(
    query: &str,
    noun: &str,
    items: impl IntoIterator<Item = T>,
    score: impl Fn(&T) -> (String, Option<MatchKind>),
) -> Result<T, ApiError> {
    let mut best_kind = MatchKind::Prefix;
    let mut best_matches = Vec::new();
    for item in items {
        let (id, Some(kind)) = score(&item) else { continue };
        if kind > best_kind {
            best_kind = kind;
            best_matches.clear();
        }
        if kind == best_kind {
            best_matches.push((id, item));
        }
    }
    if best_matches.len() > 1 {
        return Err(build_ambiguity_error(query, noun, best_matches.iter().map(|(id, _)| id.as_str())));
    }
    match best_matches.pop() {
        Some((_, item)) => Ok(item),
        None => Err(RequestError::NoMatch { noun: noun.to_owned(), query: query.to_owned() }.into()),
    }
}

pub fn build_ambiguity_error<'a>(query: &str, noun: &str, ids: impl Iterator<Item = &'a str>) -> ApiError {
    ApiError::from(RequestError::AmbiguousMatch {
        noun: noun.to_owned(),
        query: query.to_owned(),
        matches: ids.map(str::to_owned).collect(),
    })
}
