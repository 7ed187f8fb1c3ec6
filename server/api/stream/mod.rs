//! A page's WebSocket, which carries every session's state and one channel per visible terminal.

mod local;
mod outbox;
mod remote;

use std::collections::HashMap;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};

use self::local::{FOCUSED_LIMITS, LocalView, UNFOCUSED_LIMITS};
use self::outbox::{Outbox, encode_server_message};
use self::remote::RemoteViews;
use super::assets;
use super::state::AppState;
use crate::alerts::TabRegistration;
use crate::devices::Grant;
use crate::hosts::Change;
use crate::keeper::protocol::{Frame, ToKeeper};
use crate::limits::{MAX_LIVE_SESSIONS, MAX_UNREAD_INPUT_BYTES};
use crate::model::{
    Alert, BinaryFrame, CLOSE_UNAUTHORIZED, Channel, ClientMessage, Colors, FrameKind, READ_BUFFER_BYTES,
    ServerMessage, SessionId,
};

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// A socket that misses two pings is closed, which releases the terminal sizes that it owns.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);
/// The limit on the local terminal views of one socket, and separately on its remote ones.
const MAX_CHANNELS: usize = 4 * MAX_LIVE_SESSIONS;
const ALERT_CHANNEL_CAPACITY: usize = 16;

pub async fn upgrade_to_websocket(State(state): State<AppState>, upgrade: WebSocketUpgrade) -> Response {
    // Exceeds a keeper's input limit, so that oversized input is reported and the socket stays open.
    let max_message_bytes = 2 * MAX_UNREAD_INPUT_BYTES;
    let upgrade = upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(max_message_bytes)
        .max_frame_size(max_message_bytes);
    // `on_upgrade` spawns its task on the current runtime.
    let socket_runtime = state.runtimes.sockets.clone();
    let _runtime_guard = socket_runtime.enter();
    upgrade.on_upgrade(|socket| handle_connection(state, socket))
}

/// Reads the first message. Returns its grant and browser id if it is a `Hello` with a valid token.
async fn authenticate(state: &AppState, socket: &mut WebSocket) -> Option<(Grant, Option<String>)> {
    let Ok(Some(Ok(message))) = timeout(HELLO_TIMEOUT, socket.recv()).await else { return None };
    let Ok(ClientMessage::Hello { token, browser }) = serde_json::from_slice(&message.into_data()) else {
        return None;
    };
    Some((state.devices.authenticate(&token)?, browser))
}

async fn handle_connection(state: AppState, mut socket: WebSocket) {
    let hello = authenticate(&state, &mut socket).await;
    let (mut sink, messages) = socket.split();
    let Some((grant, browser)) = hello else { return close_unauthorized(sink).await };
    let _connection = grant.device.as_ref().map(|device| state.devices.register_connection(device));
    let (outbox, outgoing) = mpsc::unbounded_channel();
    let (alert_sender, alerts) = mpsc::channel(ALERT_CHANNEL_CAPACITY);
    let tab = browser.map(|browser| state.alerts.register_tab(browser, alert_sender));
    let client = Client {
        state: state.clone(),
        outbox,
        tab,
        local_views: HashMap::new(),
        remote_views: RemoteViews::default(),
        colors: None,
    };
    tokio::select! {
        () = client.run_reader(messages) => {}
        _ = run_writer(state.clone(), &mut sink, outgoing, alerts) => {}
        () = grant.revocation.cancelled() => close_unauthorized(sink).await,
    }
}

async fn close_unauthorized(mut sink: SplitSink<WebSocket, Message>) {
    let close_frame = CloseFrame { code: CLOSE_UNAUTHORIZED, reason: "the token is missing or wrong".into() };
    timeout(HELLO_TIMEOUT, sink.send(Message::Close(Some(close_frame)))).await.ok();
}

async fn run_writer(
    state: AppState,
    sink: &mut SplitSink<WebSocket, Message>,
    mut outgoing: mpsc::UnboundedReceiver<Message>,
    mut alerts: mpsc::Receiver<Alert>,
) -> Result<(), axum::Error> {
    let host_registry = &state.host_registry;
    host_registry.reload_config().await.ok();
    let mut changes = host_registry.subscribe();
    let encode_session_list = || {
        encode_server_message(&ServerMessage::Sessions {
            sessions: host_registry.list_sessions(),
            hosts: host_registry.list_statuses(),
        })
    };
    let history_lines = state.context.config.get_last_valid().history_lines;
    let unreadable = state.load_errors.clone();
    sink.feed(encode_server_message(&ServerMessage::Welcome {
        build: assets::get_build_id(),
        history_lines,
        unreadable,
    }))
    .await?;
    sink.send(encode_session_list()).await?;
    let mut pings = tokio::time::interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
    loop {
        let message = tokio::select! {
            biased;
            change = changes.next() => match change {
                Change::Session(session) => encode_server_message(&ServerMessage::Session { session }),
                Change::Layout => encode_session_list(),
            },
            Some(alert) = alerts.recv() => encode_server_message(&ServerMessage::Alert { alert }),
            _ = pings.tick() => Message::Ping(Bytes::new()),
            Some(message) = outgoing.recv() => message,
        };
        sink.send(message).await?;
    }
}

struct Client {
    state: AppState,
    outbox: Outbox,
    tab: Option<TabRegistration>,
    local_views: HashMap<Channel, LocalView>,
    remote_views: RemoteViews,
    colors: Option<Colors>,
}

impl Client {
    async fn run_reader(mut self, mut messages: SplitStream<WebSocket>) {
        while let Ok(Some(Ok(message))) = timeout(IDLE_TIMEOUT, messages.next()).await {
            match message {
                Message::Binary(bytes) if self.remote_views.try_send_input(&bytes) => {}
                Message::Binary(bytes) => {
                    if let Some(frame) = BinaryFrame::decode(bytes) {
                        self.handle_input(frame);
                    }
                }
                Message::Text(json) => match serde_json::from_str(&json) {
                    Ok(message) => self.handle_message(message),
                    Err(error) => tracing::warn!("cannot parse a stream message: {error}"),
                },
                _ => {}
            }
        }
    }

    fn handle_input(&self, BinaryFrame { kind, channel, payload }: BinaryFrame) {
        let bytes = payload.len();
        let frame = Frame { message: ToKeeper::Input { keys: kind == FrameKind::Keys }, bytes: payload };
        if !self.local_views.get(&channel).is_some_and(|view| view.send(frame)) {
            self.outbox.send(encode_server_message(&ServerMessage::Undelivered { channel, bytes })).ok();
        }
    }

    fn send_to_keeper(&self, channel: Channel, message: ToKeeper) {
        if let Some(view) = self.local_views.get(&channel) {
            view.send(message.into());
        }
    }

    fn open_view(&mut self, channel: Channel, session: &SessionId) {
        if let Some((host, id)) = self.state.host_registry.find_host_by_suffix(&session.0) {
            if self.remote_views.count() < MAX_CHANNELS {
                self.remote_views.open(host, id, channel, self.colors, self.outbox.clone());
            }
            return;
        }
        // A session that was just removed gets no view. The next session list informs the client.
        if self.local_views.len() < MAX_CHANNELS
            && let Ok(handle) = self.state.session_registry.find_session(&session.0)
        {
            self.local_views.insert(channel, LocalView::open(handle, channel, self.outbox.clone()));
            if let Some(colors) = self.colors {
                self.send_to_keeper(channel, ToKeeper::Colors { colors });
            }
        }
    }

    fn handle_message(&mut self, message: ClientMessage) {
        self.remote_views.handle_message(&message);
        match message {
            ClientMessage::Watch { channel, session } => self.open_view(channel, &session),
            ClientMessage::Unwatch { channel } => {
                self.local_views.remove(&channel);
            }
            ClientMessage::Ack { channel, frames } => self.send_to_keeper(channel, ToKeeper::Ack { frames }),
            ClientMessage::History { channel } => self.send_to_keeper(channel, ToKeeper::History),
            ClientMessage::Size { channel, size } => {
                self.send_to_keeper(channel, ToKeeper::Size { size });
                self.send_to_keeper(channel, ToKeeper::ClaimSizeIfUnowned);
            }
            ClientMessage::Focus { channel, focused } => {
                let flow_limits = if focused { FOCUSED_LIMITS } else { UNFOCUSED_LIMITS };
                self.send_to_keeper(channel, ToKeeper::Watch { flow_limits });
                self.send_to_keeper(channel, ToKeeper::Focus { focused });
            }
            ClientMessage::Colors { colors } => {
                self.colors = Some(colors);
                self.state.keeper_spawner.set_colors(colors);
                for &channel in self.local_views.keys() {
                    self.send_to_keeper(channel, ToKeeper::Colors { colors });
                }
            }
            ClientMessage::Presence { focused_session, audible } => {
                if let Some(tab) = &self.tab {
                    tab.update(focused_session, audible);
                }
            }
            ClientMessage::UserActivity { present } => match &self.tab {
                Some(tab) if present => tab.record_input(),
                Some(tab) => tab.mark_inactive(),
                None => {}
            },
            ClientMessage::Ping => {
                self.outbox.send(encode_server_message(&ServerMessage::Pong)).ok();
            }
            ClientMessage::Hello { .. } => {}
        }
    }
}
