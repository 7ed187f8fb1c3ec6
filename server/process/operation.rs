//! The cancellation and progress of one request that runs external commands.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::POLL_INTERVAL;
use crate::model::{ApiError, CommandError, Progress};
use crate::time::Time;

/// Clones refer to the same operation.
#[derive(Clone, Default)]
pub struct Operation(Arc<OperationState>);

#[derive(Default)]
struct OperationState {
    cancellation: CancellationToken,
    progress: watch::Sender<Option<Progress>>,
    pid_file: Mutex<Option<PathBuf>>,
}

pub struct WeakOperation(Weak<OperationState>);

impl WeakOperation {
    pub fn upgrade(&self) -> Option<Operation> {
        self.0.upgrade().map(Operation)
    }
}

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Operation {
    pub fn downgrade(&self) -> WeakOperation {
        WeakOperation(Arc::downgrade(&self.0))
    }

    /// Terminates the running command, and makes every later one fail before it starts.
    pub fn cancel(&self) {
        self.0.cancellation.cancel();
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancellation.is_cancelled()
    }

    pub fn check_cancelled(&self) -> Result<(), ApiError> {
        if self.is_cancelled() { Err(create_cancelled_error()) } else { Ok(()) }
    }

    pub fn get_progress(&self) -> Option<Progress> {
        self.0.progress.borrow().clone()
    }

    pub fn subscribe(&self) -> watch::Receiver<Option<Progress>> {
        self.0.progress.subscribe()
    }

    pub(super) fn set_progress(&self, progress: Option<Progress>) {
        self.0.progress.send_if_modified(|current| {
            let is_modified = *current != progress;
            *current = progress;
            is_modified
        });
    }

    /// Makes each command record its pid in `path`, from which the next server can adopt it.
    pub fn set_pid_file(&self, path: Option<PathBuf>) {
        *self.0.pid_file.lock().unwrap() = path;
    }

    pub(super) fn get_pid_file(&self) -> Option<PathBuf> {
        self.0.pid_file.lock().unwrap().clone()
    }

    /// Awaits `future` unless the operation is cancelled first. A slow wait shows `description` as progress.
    pub async fn wait_for<T>(
        &self,
        description: &str,
        future: impl Future<Output = T>,
    ) -> Result<T, ApiError> {
        let progress = Progress::new(description, Time::now().millis());
        let publish_until_cancelled = async {
            tokio::time::sleep(POLL_INTERVAL).await;
            self.set_progress(Some(progress));
            self.0.cancellation.cancelled().await;
        };
        let result = tokio::select! {
            biased;
            output = future => Ok(output),
            () = publish_until_cancelled => Err(create_cancelled_error()),
        };
        self.set_progress(None);
        result
    }

    /// Blocks until `predicate` holds, showing `description` as progress. Fails after `timeout` or on cancellation.
    pub fn poll_until(
        &self,
        description: &str,
        timeout: Duration,
        mut predicate: impl FnMut() -> bool,
    ) -> Result<(), ApiError> {
        let progress = Progress::new(description, Time::now().millis());
        let start_time = Instant::now();
        let mut delay = Duration::from_millis(1);
        let result = loop {
            if predicate() {
                break Ok(());
            }
            if self.is_cancelled() {
                break Err(create_cancelled_error());
            }
            if start_time.elapsed() > timeout {
                break Err(CommandError::LockTimedOut {
                    description: description.to_owned(),
                    seconds: timeout.as_secs(),
                }
                .into());
            }
            if delay == POLL_INTERVAL {
                self.set_progress(Some(progress.clone()));
            }
            std::thread::sleep(delay);
            delay = POLL_INTERVAL.min(delay * 2);
        };
        self.set_progress(None);
        result
    }
}

fn create_cancelled_error() -> ApiError {
    ApiError::from(CommandError::OperationCancelled)
}
