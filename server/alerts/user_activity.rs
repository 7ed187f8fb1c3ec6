//! Tracks whether the user is using the page. Only recent input counts, not an open tab.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout};

#[derive(Default)]
pub struct UserActivity(watch::Sender<InputHistory>);

#[derive(Default)]
struct InputHistory {
    /// Has an entry for each visible tab.
    last_input_by_tab: HashMap<u64, Instant>,
    input_count: u64,
}

impl UserActivity {
    pub fn record_input(&self, tab_id: u64) {
        self.0.send_modify(|history| {
            history.last_input_by_tab.insert(tab_id, Instant::now());
            history.input_count += 1;
        });
    }

    pub fn remove_tab(&self, tab_id: u64) {
        self.0.send_modify(|history| {
            history.last_input_by_tab.remove(&tab_id);
        });
    }

    /// Waits until no tab has had input for `idle_timeout`. Returns whether input arrived during the wait.
    pub async fn wait_until_idle(&self, idle_timeout: Duration) -> bool {
        let mut history = self.0.subscribe();
        let initial_count = history.borrow().input_count;
        loop {
            let idle = history.borrow_and_update().last_input_by_tab.values().map(Instant::elapsed).min();
            let Some(remaining) = idle.and_then(|idle| idle_timeout.checked_sub(idle)) else {
                return history.borrow().input_count > initial_count;
            };
            timeout(remaining, history.changed()).await.ok();
        }
    }
}
