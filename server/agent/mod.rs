//! The agents that agentgrid integrates with. Everything that is specific to one agent is in its
//! directory, behind [`Adapter`]. The other files define that interface and the code that adapters share.

// One line for each agent. Its module submits its adapter with `inventory::submit!`.
mod claude;
mod codex;

mod adapter;
pub mod arguments;
pub mod conversations;
pub mod decoder;
pub mod diagnosis;
pub mod hook;
mod launch;
pub mod pending_request;
pub mod permissions;
mod registry;
pub mod screen;
pub mod signal;
#[cfg(test)]
mod tests;
pub mod turn_reader;

pub use self::adapter::{
    Adapter, AgentDescriptor, ConversationStore, LaunchContext, PermissionLevel, StateQuirks, bracket_paste,
};
pub use self::arguments::Options;
pub use self::launch::{Agent, Invocation};
pub use self::registry::{
    ADAPTERS, SHELL, find_adapter, find_adapter_by_app, get_capabilities, get_label, list_names_with,
    list_parent_variables, list_transcript_formats, open_transcript, read_agent_pid,
};
