//! Starts a keeper, and connects to a running one.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio_util::codec::Framed;

use super::protocol::{
    Codec, Frame, FromKeeper, Launch, ScreenCounters, ToKeeper, VERSION, WritePrecondition, WriteResult,
};
use super::{saved_screen, socket};
use crate::limits::MAX_HISTORY_LINES;
use crate::model::Size;
use crate::paths::SessionDirectory;
use crate::terminal::Terminal;
use crate::threads::run_blocking;

/// The keeper's first argument, which also identifies it in the process list.
pub const SUBCOMMAND: &str = "keeper";
const HELLO_TIMEOUT: Duration = Duration::from_secs(10);

/// Returns once the keeper has started the program.
pub async fn start(binary: &Path, directory: &SessionDirectory, launch: &Launch) -> Result<()> {
    let mut command = tokio::process::Command::new(binary);
    command.arg(SUBCOMMAND).arg(&directory.0).current_dir("/").env_clear();
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut keeper = command.spawn().context("cannot start the keeper")?;
    let mut stdin = keeper.stdin.take().expect("stdin is piped");
    let mut stderr = keeper.stderr.take().expect("stderr is piped");
    tokio::spawn(async move { keeper.wait().await });
    // A write error is ignored: if the keeper has already failed, its stderr has the cause.
    stdin.write_all(&serde_json::to_vec(launch)?).await.ok();
    drop(stdin);
    let mut error = String::new();
    stderr.read_to_string(&mut error).await?;
    ensure!(error.trim().is_empty(), "{}", error.trim().trim_start_matches("agentgrid: "));
    Ok(())
}

pub struct Connection {
    pub frames: Framed<UnixStream, Codec<FromKeeper>>,
}

pub struct Capture {
    pub terminal: Terminal,
    pub counters: ScreenCounters,
}

pub struct Snapshot {
    size: Size,
    bytes: Bytes,
    pub counters: ScreenCounters,
}

impl Snapshot {
    pub fn restore_terminal(&self) -> Terminal {
        saved_screen::restore(self.size, &self.bytes, MAX_HISTORY_LINES)
    }
}

impl Connection {
    /// Returns `None` if no keeper is running, and an error if that cannot be determined.
    pub async fn open(directory: &SessionDirectory) -> Result<Option<Self>> {
        let is_missing =
            |error: &io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused);
        let socket = match socket::connect(directory).await {
            Err(error) if is_missing(&error) => return Ok(None),
            connected => connected.context("cannot reach the session's keeper")?,
        };
        let mut frames = Framed::new(socket, Codec::default());
        let hello = tokio::time::timeout(HELLO_TIMEOUT, frames.next()).await.ok();
        match hello.context("the session's keeper does not answer")? {
            Some(Ok(Frame { message: FromKeeper::Hello { version }, .. })) if version > VERSION => {
                bail!(
                    "a newer agentgrid started this session (keeper protocol {version}); upgrade to open it"
                )
            }
            Some(Ok(_)) => Ok(Some(Self { frames })),
            _ => Ok(None),
        }
    }

    pub async fn send(&mut self, frame: impl Into<Frame<ToKeeper>>) -> Result<()> {
        self.frames.send(frame.into()).await.context("the session has ended")
    }

    async fn request(&mut self, frame: impl Into<Frame<ToKeeper>>) -> Result<Frame<FromKeeper>> {
        self.send(frame).await?;
        self.frames.next().await.and_then(Result::ok).context("the session has ended")
    }

    /// Returns the parsed screen once its revision exceeds `after_revision`.
    pub async fn capture(&mut self, after_revision: Option<u64>) -> Result<Capture> {
        let includes_history = false;
        let snapshot = self.request_snapshot(includes_history, after_revision).await?;
        Ok(run_blocking(move || {
            Ok(Capture { terminal: snapshot.restore_terminal(), counters: snapshot.counters })
        })
        .await?)
    }

    /// Returns the unparsed screen once its revision exceeds `after_revision`.
    pub async fn request_snapshot(
        &mut self,
        includes_history: bool,
        after_revision: Option<u64>,
    ) -> Result<Snapshot> {
        let reply = self.request(ToKeeper::Capture { history: includes_history, after_revision }).await?;
        let FromKeeper::Captured { size, counters } = reply.message else {
            bail!("the keeper sent no screen")
        };
        Ok(Snapshot { size, bytes: reply.bytes, counters })
    }

    pub async fn write(
        &mut self,
        bytes: Bytes,
        precondition: Option<WritePrecondition>,
    ) -> Result<WriteResult> {
        let reply = self.request(Frame { message: ToKeeper::Write { precondition }, bytes }).await?;
        let FromKeeper::Written { outcome } = reply.message else {
            bail!("the keeper did not confirm the input")
        };
        Ok(outcome)
    }
}
