//! Values with the time of the event that set them, by which log compaction finds the events to keep.

use std::collections::{BTreeMap, HashSet, VecDeque};

use crate::time::Time;

#[derive(Clone, Debug, PartialEq)]
pub struct Timestamped<T> {
    pub at: Time,
    pub value: T,
}

impl<T> Timestamped<T> {
    pub fn new(at: Time, value: T) -> Self {
        Self { at, value }
    }
}

/// Sets `slot` to `value` unless it holds a later one. Hooks arrive out of order.
pub fn keep_latest<T>(slot: &mut Option<Timestamped<T>>, at: Time, value: T) {
    if get_time(slot) <= Some(at) {
        *slot = Some(Timestamped::new(at, value));
    }
}

pub fn get_time<T>(slot: &Option<Timestamped<T>>) -> Option<Time> {
    slot.as_ref().map(|timestamped| timestamped.at)
}

/// A part of the reducer's state that can be rebuilt from the events with certain timestamps.
pub trait RetainedTimestamps {
    fn collect_timestamps(&self, timestamps: &mut HashSet<Time>);
}

/// Implements [`RetainedTimestamps`] for a struct. Every field must be listed, as `retained` or as
/// `ignored`, so a new field does not compile until it is classified.
macro_rules! impl_retained_timestamps {
    ($type:ident { retained: [$($retained:ident),* $(,)?], ignored: [$($ignored:ident),* $(,)?] $(,)? }) => {
        impl $crate::state::timestamped::RetainedTimestamps for $type {
            fn collect_timestamps(&self, timestamps: &mut std::collections::HashSet<$crate::time::Time>) {
                let Self { $($retained,)* $($ignored: _,)* } = self;
                $($crate::state::timestamped::RetainedTimestamps::collect_timestamps($retained, timestamps);)*
            }
        }
    };
}
pub(super) use impl_retained_timestamps;

impl RetainedTimestamps for Time {
    fn collect_timestamps(&self, timestamps: &mut HashSet<Time>) {
        timestamps.insert(*self);
    }
}

impl<T> RetainedTimestamps for Timestamped<T> {
    fn collect_timestamps(&self, timestamps: &mut HashSet<Time>) {
        timestamps.insert(self.at);
    }
}

impl<T: RetainedTimestamps> RetainedTimestamps for Option<T> {
    fn collect_timestamps(&self, timestamps: &mut HashSet<Time>) {
        collect_all(self, timestamps);
    }
}

impl<T: RetainedTimestamps> RetainedTimestamps for Vec<T> {
    fn collect_timestamps(&self, timestamps: &mut HashSet<Time>) {
        collect_all(self, timestamps);
    }
}

impl<T: RetainedTimestamps> RetainedTimestamps for VecDeque<T> {
    fn collect_timestamps(&self, timestamps: &mut HashSet<Time>) {
        collect_all(self, timestamps);
    }
}

impl<K, T: RetainedTimestamps> RetainedTimestamps for BTreeMap<K, T> {
    fn collect_timestamps(&self, timestamps: &mut HashSet<Time>) {
        collect_all(self.values(), timestamps);
    }
}

fn collect_all<'a, T: RetainedTimestamps + 'a>(
    items: impl IntoIterator<Item = &'a T>,
    timestamps: &mut HashSet<Time>,
) {
    for item in items {
        item.collect_timestamps(timestamps);
    }
}
