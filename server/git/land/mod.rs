//! Committing a session's work, merging it with its base in either direction, and publishing it.
//!
//! Every step is first computed as a [`Plan`], which names a tree, its commits and their destination. Execution
//! uses those object ids and never reads the session's files or branch again.

mod changed_hooks;
mod commit;
mod context;
mod execute;
mod fast_forward;
mod forge;
mod index;
mod markers;
mod merge;
mod merge_tree;
mod outcome;
mod plan;
mod preconditions;
mod private_files;
mod pull_request;
mod push;
mod recovery;
mod update;

pub use self::context::{LandContext, fetch_base};
pub use self::execute::execute_plan;
pub use self::plan::Plan;
pub use self::recovery::CheckoutUpdate;
