//! Runs schema validation in a child process. A small recursive schema can take exponential time, and
//! only a process can be killed in the middle of that.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::AsyncWriteExt;

use super::schema::Schema;
use crate::limits::{MAX_VALIDATION_BYTES, MAX_VALIDATION_SECONDS};
use crate::model::{ApiError, JobError};

const SUBCOMMAND: &str = "validate-schema";

#[derive(Serialize, Deserialize)]
struct Request {
    schema: Value,
    /// `None` only compiles the schema.
    message: Option<String>,
}

/// The message as JSON, or a description of how it violates the schema.
pub type Validation = Result<Value, String>;

/// The child's output. The error is that of an invalid schema.
type Response = Result<Validation, ApiError>;

pub async fn check_schema(binary: &Path, schema: &Value) -> Result<(), ApiError> {
    run_child(binary, Request { schema: schema.clone(), message: None }).await.map(drop)
}

pub async fn validate_message(binary: &Path, schema: &Value, message: &str) -> Response {
    run_child(binary, Request { schema: schema.clone(), message: Some(message.to_owned()) }).await
}

async fn run_child(binary: &Path, request: Request) -> Response {
    let timeout = Duration::from_secs(MAX_VALIDATION_SECONDS);
    tokio::time::timeout(timeout, exchange_with_child(binary, request))
        .await
        .map_err(|_| ApiError::from(JobError::ValidationTimedOut { seconds: MAX_VALIDATION_SECONDS }))??
}

async fn exchange_with_child(binary: &Path, request: Request) -> Result<Response> {
    let mut command = tokio::process::Command::new(binary);
    command.arg(SUBCOMMAND).current_dir("/").env_clear().kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context("cannot start schema validation")?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    // If the child has exited, its exit status is reported below instead of the broken pipe.
    stdin.write_all(&serde_json::to_vec(&request)?).await.ok();
    drop(stdin);
    let output = child.wait_with_output().await?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let cause = stderr.trim().lines().next().map_or_default(|line| format!(": {line}"));
    ensure!(output.status.success(), "schema validation ended with {}{cause}", output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The hidden command that is the child process.
pub fn run_validator() -> Result<()> {
    // The CPU limit ends a child whose server was killed. A limit that the system rejects is skipped.
    for (resource, limit) in [
        (Resource::Cpu, MAX_VALIDATION_SECONDS + 1),
        (Resource::Data, MAX_VALIDATION_BYTES),
        (Resource::Core, 0),
    ] {
        setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) }).ok();
    }
    let request: Request = serde_json::from_reader(std::io::stdin().lock())?;
    let response: Response = Schema::compile(&request.schema)
        .map(|schema| request.message.map_or(Ok(Value::Null), |message| schema.validate_message(&message)));
    Ok(std::io::stdout().write_all(&serde_json::to_vec(&response)?)?)
}
