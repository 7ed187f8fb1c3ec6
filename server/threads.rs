//! The server's runtimes, which keep slow work off the thread that relays keystrokes.

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinSet;

use crate::ffi;
use crate::model::ApiError;

/// The usual size of a main thread's stack.
const CONTROL_STACK_BYTES: usize = 8 << 20;

/// Runs `work` on the blocking thread pool. For git, directory traversal and synchronous file I/O.
pub async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Result<T, ApiError> {
    let span = tracing::Span::current();
    Ok(tokio::task::spawn_blocking(move || span.in_scope(work)).await.map_err(anyhow::Error::from)??)
}

/// The server's two single-threaded runtimes.
#[derive(Clone)]
pub struct Runtimes {
    /// Carries keystrokes and terminal output: client sockets, and connections to keepers and hosts.
    pub sockets: Handle,
    /// Runs everything else: request handlers and the tasks of sessions, jobs and alerts.
    control: Handle,
}

impl Runtimes {
    /// The current runtime becomes the socket runtime.
    pub fn start() -> std::io::Result<Self> {
        let runtime = build_runtime()?;
        let control = runtime.handle().clone();
        std::thread::Builder::new()
            .name("control".to_owned())
            .stack_size(CONTROL_STACK_BYTES)
            .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
        Ok(Self { sockets: Handle::current(), control })
    }

    /// Dropping the returned future drops `work`. Tasks that `work` spawns stay on the control runtime.
    pub async fn run_on_control<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let mut task = JoinSet::new();
        task.spawn_on(work, &self.control);
        Ok(task.join_next().await.expect("one task was spawned")?)
    }
}

pub fn build_runtime() -> std::io::Result<Runtime> {
    // A blocking thread ends when it has been idle for 10 s, which marks the end of a burst of work.
    Builder::new_current_thread().enable_all().on_thread_stop(ffi::release_freed_memory).build()
}
