//! Runs `alerts.command` from the config, with the alert as one line of JSON on stdin.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use crate::config::CommandLine;
use crate::context::AppContext;
use crate::model::Alert;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn run_alert_command(context: Arc<AppContext>, command: CommandLine, alert: Alert) {
    let result = timeout(COMMAND_TIMEOUT, spawn_and_wait(&context, &command, &alert)).await;
    if let Err(error) = result.with_context(|| format!("timed out after {COMMAND_TIMEOUT:?}")).flatten() {
        tracing::warn!("the alert command failed: {error:#}");
    }
}

async fn spawn_and_wait(context: &AppContext, command: &CommandLine, alert: &Alert) -> Result<()> {
    let environment = &context.environment;
    let mut process = tokio::process::Command::from(
        environment.build_command(&environment.find(&command.program, &context.working_directory)?),
    );
    process.args(&command.arguments);
    let mut child = process.stdin(Stdio::piped()).stdout(Stdio::null()).kill_on_drop(true).spawn()?;
    let line = serde_json::to_string(alert)? + "\n";
    // A write error is ignored, since the command may exit without reading stdin.
    child.stdin.take().expect("stdin is piped").write_all(line.as_bytes()).await.ok();
    let status = child.wait().await?;
    ensure!(status.success(), "{status}");
    Ok(())
}
