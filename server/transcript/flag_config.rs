//! The `[flags]` table of the config.

use std::collections::BTreeMap;

use serde::Deserialize;

/// A threshold of zero disables its flag.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FlagConfig {
    /// The number of identical failed calls that counts as a loop.
    pub loop_failures: u32,
    pub stalled_after_seconds: u32,
    /// The usage of the context window from which a thread is flagged.
    pub context_percent: u32,
    /// For each type of sub-agent that only forwards, the terms that its tool call must contain.
    pub(super) forwarders: BTreeMap<String, String>,
}

impl Default for FlagConfig {
    fn default() -> Self {
        Self {
            loop_failures: 3,
            stalled_after_seconds: 300,
            context_percent: 80,
            forwarders: BTreeMap::new(),
        }
    }
}
