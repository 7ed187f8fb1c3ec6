//! The registered adapters, and lookups across them.

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use super::adapter::Adapter;
use crate::environment::ParentVariables;
use crate::model::AgentCapabilities;
use crate::transcript::{Thread, TranscriptFormat};

pub const SHELL: &str = "shell";

pub struct Registration(pub &'static dyn Adapter);
inventory::collect!(Registration);

/// Every adapter, sorted by the `sort_order` of its descriptor.
pub static ADAPTERS: LazyLock<Vec<&'static dyn Adapter>> = LazyLock::new(|| {
    let mut adapters: Vec<_> = inventory::iter::<Registration>().map(|registration| registration.0).collect();
    adapters.sort_by_key(|adapter| (adapter.descriptor().sort_order, adapter.descriptor().name));
    adapters
});

pub fn find_adapter(name: &str) -> Option<&'static dyn Adapter> {
    ADAPTERS.iter().copied().find(|adapter| adapter.descriptor().name == name)
}

/// Finds the agent whose OSC 7501 reports have this `app` field.
pub fn find_adapter_by_app(app: &str) -> Option<&'static dyn Adapter> {
    ADAPTERS.iter().copied().find(|adapter| adapter.descriptor().osc_app == app)
}

/// Returns the display name of the agent `name`. An agent without an adapter has none but its name.
pub fn get_label(name: &str) -> &str {
    find_adapter(name).map_or(name, |adapter| adapter.descriptor().label)
}

pub fn get_capabilities(name: &str) -> AgentCapabilities {
    let adapter = find_adapter(name);
    let is_resumable = adapter.is_some_and(|adapter| adapter.conversation_store().is_some());
    AgentCapabilities {
        accepts_prompts: name != SHELL,
        input_box: adapter.is_some(),
        resume: is_resumable,
        timeline: adapter.is_some_and(|adapter| adapter.transcript_format().is_some()),
    }
}

/// Returns the names of the adapters whose capabilities satisfy `predicate`.
pub fn list_names_with(predicate: fn(AgentCapabilities) -> bool) -> Vec<String> {
    let names = ADAPTERS.iter().map(|adapter| adapter.descriptor().name);
    names.filter(|name| predicate(get_capabilities(name))).map(str::to_owned).collect()
}

pub fn list_transcript_formats() -> Vec<&'static dyn TranscriptFormat> {
    ADAPTERS.iter().filter_map(|adapter| adapter.transcript_format()).collect()
}

/// Opens `path` in the format of the adapter that recognizes it. Returns `None` if none does.
pub fn open_transcript(path: &Path) -> io::Result<Option<Thread>> {
    Thread::open(path, &list_transcript_formats())
}

/// Returns the variables that the agents set for their child processes, which a session must not inherit.
pub fn list_parent_variables() -> Vec<ParentVariables> {
    ADAPTERS.iter().map(|adapter| adapter.descriptor().parent_variables).collect()
}

/// Returns the process id of the agent that runs this process as a hook, if the agent exports it.
pub fn read_agent_pid() -> Option<u32> {
    ADAPTERS.iter().find_map(|adapter| std::env::var(adapter.descriptor().pid_variable?).ok()?.parse().ok())
}
