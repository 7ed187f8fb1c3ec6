//! `bridge`: serves this machine's API to a hub on standard input and output. It adds the token to each
//! request, so the hub needs none.

use std::convert::Infallible;
use std::io::{IsTerminal, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use axum::body::Body;
use axum::http::{Method, Request, header};
use axum::response::{IntoResponse, Response};
use futures_util::{SinkExt, StreamExt, TryStreamExt, future};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::net::unix::pipe;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::Role;

use crate::cli::client::Client;
use crate::cli::lock::get_running_origin;
use crate::environment::detached;
use crate::hosts::protocol::{self, FROM_HUB_HEADER, HANDSHAKE_PREFIX, VERSION};
use crate::model::{ApiError, ClientMessage, ServerInfo, ServerMessage};
use crate::paths::StatePaths;

/// A newly started server is polled until it has written its origin.
const STARTUP_MAX_ATTEMPTS: u32 = 2500;
const STARTUP_POLL_INTERVAL: Duration = Duration::from_millis(10);
const STDERR_READ_TIMEOUT: Duration = Duration::from_secs(1);

pub async fn run(paths: StatePaths) -> Result<()> {
    ensure!(
        !std::io::stdin().is_terminal() && !std::io::stdout().is_terminal(),
        "`bridge` is for the command of a [hosts.NAME] entry in another machine's config. It cannot work \
         through a terminal, so leave out the -t of ssh, docker or kubectl"
    );
    if get_running_origin(&paths).is_none() {
        start_server(&paths).await?;
    }
    let ServerInfo { version, pid } = Client::connect(&paths)?.get("/about")?;
    ensure!(
        protocol::is_compatible(&version),
        "version {VERSION} is installed, but the server is still {version}; end it with `kill {pid}`, which \
         leaves its agents running"
    );
    let mut output = std::io::stdout();
    writeln!(output, "{HANDSHAKE_PREFIX}{VERSION}").and_then(|()| output.flush())?;

    // Tokio's `stdin` and `stdout` would pass each keystroke through two more threads.
    let input = pipe::Receiver::from_owned_fd_unchecked(duplicate_nonblocking(std::io::stdin())?)?;
    let output = pipe::Sender::from_owned_fd_unchecked(duplicate_nonblocking(output)?)?;
    let service = service_fn(|request| {
        let paths = paths.clone();
        async move {
            Ok::<_, Infallible>(proxy_request(&paths, request).await.map_err(ApiError::from).into_response())
        }
    });
    Ok(hyper::server::conn::http2::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .max_concurrent_streams(None)
        // Scrolling the page resets many terminal streams at once.
        .max_pending_accept_reset_streams(usize::MAX)
        .initial_stream_window_size(protocol::STREAM_WINDOW_BYTES)
        .initial_connection_window_size(protocol::CONNECTION_WINDOW_BYTES)
        .keep_alive_interval(protocol::PING_INTERVAL)
        .keep_alive_timeout(protocol::PING_TIMEOUT)
        .serve_connection(TokioIo::new(tokio::io::join(input, output)), service)
        .await?)
}

fn duplicate_nonblocking(stream: impl AsFd) -> Result<OwnedFd> {
    rustix::io::ioctl_fionbio(&stream, true)?;
    Ok(stream.as_fd().try_clone_to_owned()?)
}

/// Starts the server in its own process session, so that it outlives the connection.
async fn start_server(paths: &StatePaths) -> Result<()> {
    let current_exe = std::env::current_exe()?;
    let serve_command = [
        current_exe.to_str().context("the path of agentgrid is not UTF-8")?,
        "serve",
        "--no-open",
        "--port",
        "0",
    ];
    let mut command = tokio::process::Command::new(&current_exe);
    command.args(detached::PREFIX);
    // ssh reads no profile for a command, and the agents need its PATH. A container sets no SHELL.
    match std::env::var_os("SHELL") {
        Some(shell) => {
            command.arg(shell).args(["-l", "-c", &format!("exec {}", shlex::try_join(serve_command)?)])
        }
        None => command.args(serve_command),
    };
    // The server closes stderr once it is running, and then writes to its log file.
    let mut server = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    for _ in 0..STARTUP_MAX_ATTEMPTS {
        let exit_status = server.try_wait()?;
        if get_running_origin(paths).is_some() {
            return Ok(());
        }
        match exit_status {
            None => tokio::time::sleep(STARTUP_POLL_INTERVAL).await,
            Some(status) if status.success() => break,
            Some(_) => {
                // The read has a timeout, because a daemon that the profile starts may keep the pipe open.
                let mut pipe = server.stderr.take().expect("stderr is piped");
                let mut stderr = Vec::new();
                tokio::time::timeout(STDERR_READ_TIMEOUT, pipe.read_to_end(&mut stderr)).await.ok();
                let stderr = String::from_utf8_lossy(&stderr).replace("agentgrid: ", "");
                bail!("the server does not start: {}", stderr.trim_end());
            }
        }
    }
    bail!(
        "no server came up in {}; if your profile moves the state directory, set AGENTGRID_HOME in the \
         host's command too",
        paths.root.display()
    )
}

async fn proxy_request(paths: &StatePaths, request: Request<Incoming>) -> Result<Response> {
    // Checked for each request: if the server has exited, another program may have its port.
    let client = Client::connect(paths)?;
    let address = client.address();
    let socket = TcpStream::connect(address).await.context("cannot reach the server")?;
    socket.set_nodelay(true)?;
    if request.method() == Method::CONNECT {
        return open_stream(&client, socket, request).await;
    }
    let (mut head, body) = request.into_parts();
    head.uri = head.uri.path_and_query().context("the request has no path")?.clone().into();
    head.version = Default::default();
    head.headers.insert(header::HOST, address.parse()?);
    head.headers.insert(header::AUTHORIZATION, format!("Bearer {}", client.token).parse()?);
    head.headers.insert(FROM_HUB_HEADER, 1.into());
    let (mut server, connection) = hyper::client::conn::http1::handshake(TokioIo::new(socket)).await?;
    tokio::spawn(connection);
    Ok(server.send_request(Request::from_parts(head, body)).await?.map(Body::new))
}

async fn open_stream(client: &Client, socket: TcpStream, request: Request<Incoming>) -> Result<Response> {
    let includes_states = request.uri().host() == Some(protocol::STATES_TARGET);
    let address = client.stream_url();
    let (mut server, _) =
        tokio_tungstenite::client_async_with_config(address, socket, Some(protocol::build_socket_config()))
            .await?;
    let hello = ClientMessage::Hello { token: client.token.clone(), browser: None };
    server.send(Message::text(serde_json::to_string(&hello)?)).await?;
    tokio::spawn(async move {
        let hub = protocol::open_tunnel(hyper::upgrade::on(request).await?, Role::Server).await;
        let (to_hub, from_hub) = hub.split();
        let (to_server, from_server) = server.split();
        let should_forward = |message: &Message| match message {
            Message::Text(json) => {
                includes_states || matches!(serde_json::from_str(json), Ok(ServerMessage::Undelivered { .. }))
            }
            _ => message.is_binary(),
        };
        tokio::select! {
            result = from_server.try_filter(|message| future::ready(should_forward(message))).forward(to_hub) => result?,
            result = from_hub.forward(to_server) => result?,
        }
        anyhow::Ok(())
    });
    Ok(Response::default())
}
