//! Keeps a host connected, with exponential backoff, and applies its messages to the mirror.

use std::collections::{HashMap, HashSet, VecDeque};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::connection::{BarrierReceiver, HostConnection};
use super::host::Host;
use super::protocol;
use super::transport::{Pipe, open_transport};
use crate::config::CommandLine;
use crate::context::AppContext;
use crate::limits::{MAX_HOST_MESSAGE_BYTES, MAX_HOST_SESSIONS};
use crate::model::{ClientMessage, ConnectionError, ConnectionErrorKind, ServerMessage, parse_from_host};
use crate::threads::run_blocking;

/// The delay between attempts doubles from `MIN_BACKOFF` to `MAX_BACKOFF`.
const MIN_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(15);
/// Servers ban an address after repeated authentication failures, which only the user can fix.
const AUTHENTICATION_BACKOFF: Duration = Duration::from_mins(5);
/// The time allowed between the handshake and the first session list.
const SESSION_LIST_TIMEOUT: Duration = Duration::from_secs(30);

/// Keeps `host` connected and its session cache written, until it is removed from the config.
pub async fn run_host(host: Arc<Host>, context: Arc<AppContext>) {
    let mut mirror = host.mirror.subscribe();
    tokio::select! {
        biased;
        _ = mirror.wait_for(|mirror| mirror.is_removed) => {}
        () = host.run_cache_writer() => {}
        () = watch_command(&host, &context) => {}
    }
}

/// Runs the reconnect loop, and restarts it whenever the host's command is edited in the config.
async fn watch_command(host: &Host, context: &Arc<AppContext>) {
    let mut command_receiver = host.command.subscribe();
    loop {
        let command = command_receiver.borrow_and_update().clone();
        tokio::select! {
            biased;
            _ = command_receiver.changed() => {}
            () = run_reconnect_loop(host, context, &command) => {}
        }
    }
}

async fn run_reconnect_loop(host: &Host, context: &Arc<AppContext>, command: &CommandLine) {
    let mut backoff = MIN_BACKOFF;
    loop {
        let started_at = Instant::now();
        let connection_error = run_connection_attempt(host, context, command).await;
        if started_at.elapsed() > MAX_BACKOFF {
            backoff = MIN_BACKOFF;
        }
        let delay = if connection_error.kind == ConnectionErrorKind::AuthenticationFailed {
            AUTHENTICATION_BACKOFF
        } else {
            backoff
        };
        host.record_failed_attempt(connection_error);
        timeout(delay, host.retry_signal.notified()).await.ok();
        backoff = MAX_BACKOFF.min(backoff * 2);
    }
}

/// Connects, and returns the cause once the connection has failed or closed.
async fn run_connection_attempt(
    host: &Host,
    context: &Arc<AppContext>,
    command: &CommandLine,
) -> ConnectionError {
    let (mut transport, pipe) = match open_transport(context, command).await {
        Ok(opened) => opened,
        Err(connection_error) => return connection_error,
    };
    transport.clear_stderr();
    let Err(error) = run_connection(host, pipe).await;
    transport.diagnose_failure(&error.to_string()).await
}

async fn run_connection(host: &Host, pipe: Pipe) -> Result<Infallible> {
    let (connection, barriers, driver) = HostConnection::open(host.name.clone(), pipe).await?;
    // Aborts the driver when this future is dropped, as after an edit of the host's command.
    let mut tasks = JoinSet::new();
    tasks.spawn(driver);
    let enforce_list_timeout = async {
        timeout(SESSION_LIST_TIMEOUT, host.wait_for_connection())
            .await
            .with_context(|| format!("the host sent no session list within {SESSION_LIST_TIMEOUT:?}"))??;
        std::future::pending().await
    };
    tokio::select! {
        result = sync_mirror(host, &connection, barriers) => result,
        result = enforce_list_timeout => result,
    }
}

async fn sync_mirror(
    host: &Host,
    connection: &HostConnection,
    mut barriers: BarrierReceiver,
) -> Result<Infallible> {
    let mut socket = connection.open_tunnel(protocol::STATES_TARGET).await?;
    let mut pending_barriers = VecDeque::new();
    // The size of each session's latest message since the last full list.
    let mut message_sizes = HashMap::new();
    let mut total_bytes = 0;
    loop {
        let message = tokio::select! {
            // A server sends its pong after all changes that came before the ping.
            Some(barrier) = barriers.recv() => {
                pending_barriers.push_back(barrier);
                socket.send(Message::text(serde_json::to_string(&ClientMessage::Ping)?)).await?;
                continue;
            }
            message = socket.next() => message.context("the host's server closed the stream")?,
        };
        let Message::Text(json) = message.context("the connection was closed or timed out")? else {
            continue;
        };
        let name = host.name.clone();
        let size = json.len();
        let parsed =
            run_blocking(move || parse_message(&json, &name).context("the host sent an invalid message"));
        match parsed.await? {
            Some(ServerMessage::Sessions { mut sessions, .. }) => {
                ensure!(
                    sessions.len() <= MAX_HOST_SESSIONS,
                    "the host has more than {MAX_HOST_SESSIONS} sessions"
                );
                let mut unique_ids = HashSet::new();
                sessions.retain(|session| unique_ids.insert(session.id.clone()));
                message_sizes = sessions.iter().map(|session| (session.id.clone(), 0)).collect();
                total_bytes = 0;
                host.replace_sessions(connection, sessions);
            }
            Some(ServerMessage::Session { session }) => {
                let Some(previous_size) = message_sizes.get_mut(&session.id) else { continue };
                total_bytes = total_bytes - std::mem::replace(previous_size, size) + size;
                ensure!(
                    total_bytes <= MAX_HOST_MESSAGE_BYTES,
                    "the host's session list exceeds {} MiB",
                    MAX_HOST_MESSAGE_BYTES >> 20
                );
                host.update_session(*session);
            }
            // No change is broadcast here, because the session list that follows causes one.
            Some(ServerMessage::Welcome { unreadable, .. }) => {
                host.mirror.send_modify(|mirror| mirror.unreadable = unreadable);
            }
            Some(ServerMessage::Pong) => {
                if let Some(barrier) = pending_barriers.pop_front() {
                    barrier.send(()).ok();
                }
            }
            _ => {}
        }
    }
}

/// Parses a message from `host`, omitting the sessions that it mirrors from its own hosts.
fn parse_message(json: &str, host: &str) -> Result<Option<ServerMessage>> {
    let is_local_to_host = |session: &Value| session["host"].is_null();
    let mut message: Value = serde_json::from_str(json)?;
    if !is_local_to_host(&message["session"]) {
        return Ok(None);
    }
    if let Some(Value::Array(sessions)) = message.get_mut("sessions") {
        sessions.retain(is_local_to_host);
    }
    Ok(Some(parse_from_host(host, || serde_json::from_value(message))?))
}
