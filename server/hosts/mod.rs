//! Remote machines whose sessions appear in this grid. This server is their hub: it mirrors their
//! sessions and forwards requests to `agentgrid bridge` on each. Only the hub sends requests, and it
//! validates every response.

mod change;
mod connection;
mod host;
pub mod protocol;
mod reconnect;
mod registry;
mod session_ref;
mod transport;

pub use change::Change;
pub use connection::{HostConnection, HostResponse, ResponseFormat};
pub use host::Host;
pub use registry::HostRegistry;
pub use session_ref::SessionRef;
