//! The request and response types of the API. `cargo test` writes the same types to `web/src/api/types.ts`.
//! A `ts(rename)` keeps a type name that `docs/cli.md` shows.

mod activity;
mod batch;
mod delegation;
mod devices;
mod display;
mod errors;
mod explanation;
mod frame;
mod host;
mod job;
mod land;
mod launch;
mod lookup;
mod progress;
mod remote;
mod removal;
mod route_paths;
mod session;
mod session_id;
mod setup;
mod stream;
mod terminal;
mod work;

pub use activity::*;
pub use batch::*;
pub use delegation::*;
pub use devices::*;
pub use errors::*;
pub use explanation::*;
pub use frame::*;
pub use host::*;
pub use job::*;
pub use land::*;
pub use launch::*;
pub use lookup::*;
pub use progress::*;
pub use remote::*;
pub use removal::*;
pub use route_paths::*;
pub use session::*;
pub use session_id::*;
pub use setup::*;
pub use stream::*;
pub use terminal::*;
pub use work::*;

/// Milliseconds since the Unix epoch.
pub type Millis = u64;
