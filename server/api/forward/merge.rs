//! The functions that merge a host's response into the result of a route that covers all machines.

use std::cmp::Reverse;

use super::request::ForwardQuery;
use crate::activity::report::DelegationCollector;
use crate::limits::DEFAULT_SEARCH_HITS;
use crate::model::{DelegationReport, RemovedSession, SearchHit};

pub fn concatenate<T>(mut merged: Vec<T>, response: Vec<T>, _: &ForwardQuery) -> Vec<T> {
    merged.extend(response);
    merged
}

pub fn merge_removed_sessions(
    mut merged: Vec<RemovedSession>,
    response: Vec<RemovedSession>,
    _: &ForwardQuery,
) -> Vec<RemovedSession> {
    merged.extend(response);
    merged.sort_by_key(|session| Reverse(session.removed));
    merged
}

pub fn merge_search_hits(
    mut merged: Vec<SearchHit>,
    response: Vec<SearchHit>,
    query: &ForwardQuery,
) -> Vec<SearchHit> {
    merged.extend(response);
    merged.sort_by_key(|hit| Reverse(hit.at));
    merged.truncate(query.limit.unwrap_or(DEFAULT_SEARCH_HITS));
    merged
}

pub fn merge_delegations(
    merged: DelegationReport,
    response: DelegationReport,
    _: &ForwardQuery,
) -> DelegationReport {
    let mut collector = DelegationCollector::from(merged);
    collector.add(response.into());
    collector.into_report()
}
