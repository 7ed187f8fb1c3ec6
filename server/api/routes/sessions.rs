//! The routes that start, show and control sessions. `docs/cli.md` lists them.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::HttpBody;
use axum::extract::State;
use axum::extract::rejection::BytesRejection;
use axum::http::StatusCode;
use bytes::Bytes;
use clap::ValueEnum;
use serde::Deserialize;

use super::response::{EmptyResponse, JsonResponse, run_to_completion};
use crate::api::caller::Caller;
use crate::api::extract::{Body, OptionalBody, Query, convert_rejection};
use crate::context::AppContext;
use crate::hosts::{HostRegistry, SessionRef};
use crate::model::{
    self, Answer, Conversation, DirectoryInfo, Explanation, LaunchOptions, NewSession, Prompt, Rename,
    RequestError, ResumeResult, RunningCommand, Screen, Session, SessionId, SetupRequest, Upload,
};
use crate::process::Operation;
use crate::session::input::{self, InputController};
use crate::session::{
    CallerPermissions, Launcher, NameAllocator, RemovalService, SessionHandle, launch, processes, teardown,
};
use crate::terminal::SnapshotScope;
use crate::threads::run_blocking;

pub async fn get_caller_permissions(caller: Caller) -> Json<Option<CallerPermissions>> {
    Json(caller.0)
}

pub async fn get_launch_options(State(launcher): State<Arc<Launcher>>) -> Json<LaunchOptions> {
    Json(launcher.get_launch_options().await)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct DirectoryQuery {
    path: String,
}

pub async fn get_directory_info(
    State(context): State<Arc<AppContext>>,
    Query(query): Query<DirectoryQuery>,
) -> JsonResponse<DirectoryInfo> {
    run_blocking(move || launch::get_directory_info(&context, &query.path)).await.map(Json)
}

pub async fn reorder_sessions(
    State(host_registry): State<Arc<HostRegistry>>,
    Body(order): Body<Vec<SessionId>>,
) -> EmptyResponse {
    run_blocking(move || host_registry.reorder(&order)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn list_sessions(State(host_registry): State<Arc<HostRegistry>>) -> Json<Vec<Session>> {
    // While the config is invalid, the previous hosts are listed.
    host_registry.reload_config().await.ok();
    Json(host_registry.list_sessions())
}

pub async fn create_session(
    State(launcher): State<Arc<Launcher>>,
    caller: Caller,
    operation: Operation,
    Body(request): Body<NewSession>,
) -> JsonResponse<Session> {
    run_to_completion(async move { launcher.create_session(request, caller.0, operation).await })
        .await
        .map(Json)
}

pub async fn get_session(session_ref: SessionRef) -> Json<Session> {
    Json(session_ref.get_session())
}

pub async fn rename_session(
    State(allocator): State<Arc<NameAllocator>>,
    handle: SessionHandle,
    Body(request): Body<Rename>,
) -> JsonResponse<Session> {
    allocator.rename_session(&handle, &request.name).await?;
    Ok(Json(handle.get_session()))
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ConversationsQuery {
    agent: String,
    path: String,
}

pub async fn list_conversations(
    State(context): State<Arc<AppContext>>,
    Query(query): Query<ConversationsQuery>,
) -> JsonResponse<Vec<Conversation>> {
    run_blocking(move || launch::list_recent_conversations(&context, &query.agent, &query.path))
        .await
        .map(Json)
}

pub async fn resume_lost_sessions(State(launcher): State<Arc<Launcher>>) -> JsonResponse<Vec<ResumeResult>> {
    run_to_completion(async move { Ok(launcher.resume_lost_sessions().await) }).await.map(Json)
}

pub async fn resume_session(
    State(context): State<Arc<AppContext>>,
    State(launcher): State<Arc<Launcher>>,
    handle: SessionHandle,
    caller: Caller,
    OptionalBody(request): OptionalBody<SetupRequest>,
) -> JsonResponse<Session> {
    if let Some(permissions) = caller.0 {
        let config = context.config.load_or_last_valid().await;
        permissions.check_prompt_permission(&handle, "", &config).await?;
        permissions.check_setup_request(&request)?;
    }
    run_to_completion(async move { launcher.resume_session(&handle, request.setup).await }).await.map(Json)
}

pub async fn list_commands(
    State(context): State<Arc<AppContext>>,
    handle: SessionHandle,
) -> JsonResponse<Vec<RunningCommand>> {
    processes::list_running_commands(&context.paths, &handle).await.map(Json)
}

pub async fn suspend_session(
    State(context): State<Arc<AppContext>>,
    handle: SessionHandle,
) -> JsonResponse<Session> {
    run_to_completion(async move { teardown::suspend_session(&context.paths, &handle).await }).await.map(Json)
}

pub async fn stop_session(
    State(context): State<Arc<AppContext>>,
    handle: SessionHandle,
) -> JsonResponse<Session> {
    run_to_completion(async move { teardown::stop_session(&context.paths, &handle).await }).await.map(Json)
}

pub async fn remove_session(
    State(removal_service): State<Arc<RemovalService>>,
    handle: SessionHandle,
    operation: Operation,
) -> EmptyResponse {
    run_to_completion(async move { removal_service.remove_session(&handle, operation).await }).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn mark_read(handle: SessionHandle) -> EmptyResponse {
    handle.mark_read().await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ScreenQuery {
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    history: bool,
}

pub async fn get_screen(handle: SessionHandle, Query(query): Query<ScreenQuery>) -> JsonResponse<Screen> {
    handle.read_screen(SnapshotScope::from_history_flag(query.history)).await.map(Json)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct WaitQuery {
    // The comma-separated names of the states to wait for.
    state: String,
    // In seconds.
    timeout: Option<f64>,
}

pub async fn wait_for_state(
    session_ref: SessionRef,
    Query(query): Query<WaitQuery>,
) -> JsonResponse<Session> {
    let parse_state = |name: &str| {
        model::State::from_str(name, false).map_err(|_| RequestError::UnknownState { state: name.to_owned() })
    };
    let expected_states = query.state.split(',').map(parse_state).collect::<Result<Vec<_>, _>>()?;
    let timeout = match query.timeout {
        Some(seconds) => Duration::try_from_secs_f64(seconds).map_err(|_| RequestError::InvalidTimeout)?,
        None => Duration::MAX,
    };

    let is_final =
        |session: &Session| expected_states.contains(&session.status.state) || session.status.has_ended();
    let session = match tokio::time::timeout(timeout, session_ref.wait_for(is_final)).await {
        Ok(result) => result?,
        Err(_elapsed) => session_ref.get_session(),
    };
    if expected_states.contains(&session.status.state) {
        return Ok(Json(session));
    }
    let reason = session.status.reason.as_ref().map_or_default(|reason| format!(" ({reason})"));
    let state = format!("{}{reason}", session.status.state);
    if session.status.has_ended() {
        Err(RequestError::EndedWhileWaiting { name: session.name, state }.into())
    } else {
        Err(RequestError::WaitTimedOut { name: session.name, state }.into())
    }
}

pub async fn explain_state(handle: SessionHandle) -> JsonResponse<Explanation> {
    handle.explain_state().await.map(Json)
}

pub async fn answer_request(handle: SessionHandle, Body(answer): Body<Answer>) -> JsonResponse<Session> {
    run_to_completion(async move { input::answer_request(&handle, answer).await }).await.map(Json)
}

pub async fn send_prompt(
    State(context): State<Arc<AppContext>>,
    State(launcher): State<Arc<Launcher>>,
    handle: SessionHandle,
    caller: Caller,
    Body(prompt): Body<Prompt>,
) -> JsonResponse<Session> {
    if let Some(permissions) = caller.0 {
        let config = context.config.load_or_last_valid().await;
        permissions.check_prompt_permission(&handle, &prompt.text, &config).await?;
    }
    run_to_completion(async move { launcher.send_prompt(&handle, prompt).await }).await.map(Json)
}

pub async fn clear_queued_prompt(handle: SessionHandle) -> JsonResponse<Session> {
    let input_controller = InputController::acquire(&handle).await;
    input_controller.clear_queued_prompt().await?;
    Ok(Json(handle.get_session()))
}

pub async fn send_input(handle: SessionHandle, body: Result<Bytes, BytesRejection>) -> EmptyResponse {
    let bytes = body.map_err(|rejection| convert_rejection(rejection.status(), rejection.body_text()))?;
    input::send_raw_input(&handle, bytes).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct UploadQuery {
    name: String,
}

pub async fn save_upload(
    handle: SessionHandle,
    Query(query): Query<UploadQuery>,
    body: axum::body::Body,
) -> JsonResponse<Upload> {
    let declared_bytes = body.size_hint().lower();
    input::save_upload(&handle.directory, &query.name, declared_bytes, body.into_data_stream())
        .await
        .map(Json)
}
