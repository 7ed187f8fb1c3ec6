//! Alerts the user when a session is waiting, done or failed: through one tab of each browser, by
//! Web Push, and through the configured command.

mod alert_key;
mod command;
mod push;
mod user_activity;
mod vapid;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{Instant, timeout};

use self::alert_key::AlertKey;
use self::push::PushService;
pub use self::push::parse_subscription;
use self::user_activity::UserActivity;
use crate::config::Config;
use crate::context::AppContext;
use crate::devices::Devices;
use crate::hosts::{Change, HostRegistry, SessionRef};
use crate::model::{Alert, AlertKind, ApiError, Cause, Millis, Session, SessionId, State};
use crate::time::Time;

/// How long a state must last to cause an alert. Its details arrive from other sources in that time.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(250);

pub struct Alerts {
    context: Arc<AppContext>,
    host_registry: Arc<HostRegistry>,
    tabs: Mutex<HashMap<u64, BrowserTab>>,
    user_activity: UserActivity,
    /// Also stored on disk, so that a restart repeats no alert. Locked while the file is written.
    last_alert_at: tokio::sync::Mutex<Option<Millis>>,
    pub push: Arc<PushService>,
}

struct BrowserTab {
    /// An id that all tabs of one browser profile share.
    browser: String,
    focused_session: Option<SessionId>,
    can_play_sound: bool,
    updated_at: Instant,
    alert_sender: mpsc::Sender<Alert>,
}

/// Unregisters the tab when dropped.
pub struct TabRegistration {
    alerts: Arc<Alerts>,
    tab_id: u64,
}

/// When a session was first listed.
#[derive(Clone, Copy, PartialEq)]
enum Discovery {
    AtStartup,
    AfterStartup,
}

fn is_reachable(session: &Session) -> bool {
    session.status.state != State::Unreachable
}

fn needs_user_attention(Session { status, .. }: &Session) -> bool {
    status.unread || (status.live && matches!(status.state, State::Waiting | State::Failed))
}

/// Waits until the session's key differs from `alerted_key`. A disconnection alone is no change, but
/// it can hide a full turn between two equal keys, so a new `since` after reconnecting counts as one.
async fn wait_for_key_change(
    session_ref: &SessionRef,
    alerted_key: &Option<AlertKey>,
) -> Result<Session, ApiError> {
    let mut previous_since = session_ref.get_last_known_session().status.since;
    let mut was_disconnected = false;
    let has_changed = |session: &Session| {
        if !is_reachable(session) {
            was_disconnected = true;
            return false;
        }
        let changed_while_disconnected = was_disconnected && previous_since != session.status.since;
        was_disconnected = false;
        previous_since = session.status.since;
        AlertKey::from_session(session) != *alerted_key || changed_while_disconnected
    };
    session_ref.wait_for(has_changed).await
}

impl Alerts {
    pub fn start(
        context: Arc<AppContext>,
        host_registry: Arc<HostRegistry>,
        devices: Arc<Devices>,
    ) -> Arc<Self> {
        let push = Arc::new(PushService::new(&context.paths, devices));
        let stored_time = std::fs::read_to_string(context.paths.last_alert());
        let last_alert_at = stored_time.ok().and_then(|text| text.parse().ok()).into();
        let alerts = Arc::new(Self {
            context,
            host_registry,
            tabs: Mutex::default(),
            user_activity: UserActivity::default(),
            last_alert_at,
            push,
        });
        tokio::spawn(alerts.clone().watch_sessions());
        alerts
    }

    pub fn register_tab(
        self: &Arc<Self>,
        browser: String,
        alert_sender: mpsc::Sender<Alert>,
    ) -> TabRegistration {
        let mut tabs = self.tabs.lock().unwrap();
        let tab_id = tabs.keys().max().map_or(0, |max_id| max_id + 1);
        tabs.insert(
            tab_id,
            BrowserTab {
                browser,
                focused_session: None,
                can_play_sound: false,
                updated_at: Instant::now(),
                alert_sender,
            },
        );
        TabRegistration { alerts: self.clone(), tab_id }
    }

    async fn watch_sessions(self: Arc<Self>) {
        let mut changes = self.host_registry.subscribe();
        let mut watchers: HashMap<SessionId, JoinHandle<()>> = HashMap::new();
        let mut discovery = Discovery::AtStartup;
        loop {
            let mut previous_watchers = std::mem::take(&mut watchers);
            for session_ref in self.host_registry.list_session_refs() {
                let id = session_ref.id.clone();
                let watcher = match previous_watchers.remove(&id) {
                    Some(watcher) if !watcher.is_finished() => watcher,
                    _ => tokio::spawn(self.clone().watch_session(session_ref, discovery)),
                };
                watchers.insert(id, watcher);
            }
            discovery = Discovery::AfterStartup;
            // A turn may have ended while its host was unreachable.
            for id in watchers.keys() {
                self.mark_read_if_focused(id);
            }
            while let Change::Session(session) = changes.next().await {
                if session.status.unread {
                    self.mark_read_if_focused(&session.id);
                }
            }
        }
    }

    /// Dispatches the alerts of one session until it is removed.
    async fn watch_session(self: Arc<Self>, session_ref: SessionRef, discovery: Discovery) {
        let mut push_tasks = JoinSet::new();
        // A state that began after the last alert, while no server ran, still needs its alert.
        let initial_session = session_ref.get_last_known_session();
        let last_alert_at = *self.last_alert_at.lock().await;
        // A reconnected host may add a session that has been waiting since before the last alert.
        let is_alert_due = discovery == Discovery::AfterStartup && needs_user_attention(&initial_session);
        let mut alerted_key = if is_alert_due {
            None
        } else {
            AlertKey::from_session(&initial_session).filter(|key| Some(key.since) <= last_alert_at)
        };
        loop {
            let key_change = wait_for_key_change(&session_ref, &alerted_key);
            let is_waiting = alerted_key.as_ref().is_some_and(|key| key.kind == AlertKind::Waiting);
            let reminder_seconds =
                if is_waiting { self.load_config().await.alerts.remind_after_seconds } else { 0 };
            let result = match reminder_seconds {
                0 => Ok(key_change.await),
                seconds => timeout(Duration::from_secs(seconds.into()), key_change).await,
            };
            let session = match result {
                Ok(Ok(session)) => session,
                Ok(Err(_removed)) => return,
                Err(_elapsed) => {
                    let session = session_ref.get_session();
                    if is_reachable(&session) {
                        let reminder =
                            Alert { kind: AlertKind::Waiting, reminder: true, session: session.into() };
                        self.dispatch_alert(&mut push_tasks, reminder).await;
                    }
                    continue;
                }
            };
            // Cancel delayed and retrying pushes, unless a finished agent was merely suspended.
            if !(session.status.cause == Some(Cause::Suspended) && session.status.unread) {
                push_tasks = JoinSet::new();
            }
            alerted_key = AlertKey::from_session(&session);
            let Some(kind) = alerted_key.as_ref().map(|key| key.kind) else { continue };
            let next_change = session_ref.wait_for(|session| AlertKey::from_session(session) != alerted_key);
            if timeout(DEBOUNCE_DELAY, next_change).await.is_ok() {
                alerted_key = None;
            } else {
                let alert = Alert { kind, reminder: false, session: session_ref.get_session().into() };
                self.dispatch_alert(&mut push_tasks, alert).await;
            }
        }
    }

    async fn load_config(&self) -> Arc<Config> {
        self.context.config.load_or_last_valid().await
    }

    fn is_focused(&self, id: &SessionId) -> bool {
        self.tabs.lock().unwrap().values().any(|tab| tab.focused_session.as_ref() == Some(id))
    }

    fn mark_read_if_focused(&self, id: &SessionId) {
        if self.is_focused(id)
            && let Ok(session_ref) = self.host_registry.find_session(&id.0)
        {
            tokio::spawn(async move { session_ref.mark_read().await });
        }
    }

    /// Delays the push until the user is idle, since recent input does not prove that they saw `alert`.
    async fn push_when_idle(self: Arc<Self>, alert: Alert) {
        let config = self.load_config().await;
        let idle_timeout = Duration::from_secs(config.alerts.away_after_seconds.into());
        let had_input = self.user_activity.wait_until_idle(idle_timeout).await;
        if alert.kind == AlertKind::Waiting || !had_input {
            self.push.clone().send(alert.into(), config.public_url.clone()).await;
        }
    }

    async fn record_alert_time(&self) {
        let now = Time::now().millis();
        let mut last_alert_at = self.last_alert_at.lock().await;
        *last_alert_at = Some(now);
        if let Err(error) = tokio::fs::write(self.context.paths.last_alert(), now.to_string()).await {
            tracing::debug!("cannot store the time of the last alert: {error}");
        }
    }

    async fn dispatch_alert(self: &Arc<Self>, push_tasks: &mut JoinSet<()>, alert: Alert) {
        self.record_alert_time().await;
        // At most one push per wait, so that reminders do not notify a phone repeatedly.
        if push_tasks.is_empty() && self.push.has_subscribers() {
            push_tasks.spawn(self.clone().push_when_idle(alert.clone()));
        }
        // A tile stays focused while the user is absent, so focus does not suppress a reminder.
        if self.is_focused(&alert.session.id) && !alert.reminder {
            return;
        }
        self.send_to_tabs(&alert);
        if let Some(command) = self.load_config().await.alerts.command.clone() {
            tokio::spawn(command::run_alert_command(self.context.clone(), command, alert));
        }
    }

    /// Sends `alert` to one tab of each browser, preferring one that can play sound, then the most recent.
    fn send_to_tabs(&self, alert: &Alert) {
        let tabs = self.tabs.lock().unwrap();
        let mut recipients: Vec<_> = tabs.values().collect();
        recipients.sort_by_key(|tab| (&tab.browser, std::cmp::Reverse((tab.can_play_sound, tab.updated_at))));
        recipients.dedup_by_key(|tab| &tab.browser);
        for tab in recipients {
            // If the queue of a stalled tab is full, the alert is discarded.
            tab.alert_sender.try_send(alert.clone()).ok();
        }
    }
}

impl TabRegistration {
    pub fn record_input(&self) {
        self.alerts.user_activity.record_input(self.tab_id);
    }

    pub fn mark_inactive(&self) {
        self.alerts.user_activity.remove_tab(self.tab_id);
    }

    pub fn update(&self, focused_session: Option<SessionId>, can_play_sound: bool) {
        if let Some(tab) = self.alerts.tabs.lock().unwrap().get_mut(&self.tab_id) {
            tab.focused_session = focused_session.clone();
            tab.can_play_sound = can_play_sound;
            tab.updated_at = Instant::now();
        }
        if let Some(id) = &focused_session {
            self.alerts.mark_read_if_focused(id);
        }
    }
}

impl Drop for TabRegistration {
    fn drop(&mut self) {
        self.mark_inactive();
        self.alerts.tabs.lock().unwrap().remove(&self.tab_id);
    }
}
