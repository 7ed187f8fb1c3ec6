//! `Display` for the enums that are printed with the names that they have in JSON.

use super::{FlagKind, JobStatus, MissingCapability, SignalSource, State, ThreadStatus};

macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }
    )*};
}

display_as_serialized!(FlagKind, JobStatus, MissingCapability, SignalSource, State, ThreadStatus);
