//! The routes for reviewing, landing and removing a session's changes. `docs/cli.md` lists them.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::Deserialize;

use super::response::{EmptyResponse, JsonResponse, run_to_completion};
use crate::api::caller::Caller;
use crate::api::extract::{Body, OptionalBody, Query};
use crate::changes::{ChangeTracker, CleanupService, LandingService};
use crate::context::AppContext;
use crate::git;
use crate::model::{
    ApiError, Changes, Conflict, DiskUsage, FileDiff, LandPlan, LandRequest, LandResult, Millis, PurgePlan,
    RemovalPlan, RemovedSession, Session, SessionId, Setup, SetupRequest, Side, split_host_suffix,
};
use crate::process::Operation;
use crate::session::{RemovalService, RemovedSessionStore, SessionHandle, launch, setup};
use crate::threads::run_blocking;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SetupQuery {
    repo: Option<String>,
    base: Option<String>,
    branch: Option<String>,
    // A job runs the script on the uncommitted files of `repo`.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    job: bool,
}

pub async fn preview_setup(
    State(context): State<Arc<AppContext>>,
    Query(query): Query<SetupQuery>,
) -> JsonResponse<Option<Setup>> {
    let SetupQuery { repo, base, branch, job } = query;
    run_blocking(move || {
        launch::preview_setup(&context, repo.as_deref(), base.as_deref(), branch.as_deref(), job)
    })
    .await
    .map(Json)
}

pub async fn preview_session_setup(
    State(context): State<Arc<AppContext>>,
    handle: SessionHandle,
) -> JsonResponse<Option<Setup>> {
    setup::preview_session_setup(context, &handle).await.map(Json)
}

pub async fn list_conflicts(State(tracker): State<Arc<ChangeTracker>>) -> JsonResponse<Vec<Conflict>> {
    tracker.list_conflicts().await.map(Json)
}

pub async fn measure_disk_usage(
    State(cleanup_service): State<Arc<CleanupService>>,
) -> JsonResponse<Vec<DiskUsage>> {
    cleanup_service.measure_disk_usage().await.map(Json)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct RemoveMergedQuery {
    // The comma-separated ids of the only sessions to remove, each with or without its host.
    only: Option<String>,
}

pub async fn remove_merged_sessions(
    State(cleanup_service): State<Arc<CleanupService>>,
    operation: Operation,
    Query(query): Query<RemoveMergedQuery>,
) -> JsonResponse<Vec<RemovedSession>> {
    let parse_id = |id| SessionId(split_host_suffix(id).map_or(id, |(local_id, _)| local_id).to_owned());
    let selected_ids = query.only.as_deref().map(|ids| ids.split(',').map(parse_id).collect());
    run_to_completion(async move { cleanup_service.remove_merged_sessions(selected_ids, operation).await })
        .await
        .map(Json)
}

pub async fn plan_removal(
    State(cleanup_service): State<Arc<CleanupService>>,
    handle: SessionHandle,
) -> JsonResponse<RemovalPlan> {
    cleanup_service.plan_removal(&handle).await.map(Json)
}

pub async fn list_removed_sessions(
    State(removed_store): State<Arc<RemovedSessionStore>>,
) -> JsonResponse<Vec<RemovedSession>> {
    removed_store.list_sessions().await.map(Json)
}

pub async fn plan_purge(
    State(removed_store): State<Arc<RemovedSessionStore>>,
    Path(id): Path<String>,
) -> JsonResponse<PurgePlan> {
    run_to_completion(async move { removed_store.plan_purge(id).await }).await.map(Json)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PurgeQuery {
    // The `removed` time of the plan that the user has confirmed.
    removed: Option<Millis>,
}

pub async fn purge_session(
    State(removed_store): State<Arc<RemovedSessionStore>>,
    Path(id): Path<String>,
    Query(query): Query<PurgeQuery>,
) -> JsonResponse<PurgePlan> {
    run_to_completion(async move { removed_store.purge_session(id, query.removed).await }).await.map(Json)
}

pub async fn restore_session(
    State(removal_service): State<Arc<RemovalService>>,
    caller: Caller,
    operation: Operation,
    Path(id): Path<String>,
    OptionalBody(request): OptionalBody<SetupRequest>,
) -> JsonResponse<Session> {
    if let Some(permissions) = caller.0 {
        permissions.check_setup_request(&request)?;
    }
    run_to_completion(async move { removal_service.restore_session(id, request.setup, operation).await })
        .await
        .map(Json)
}

pub async fn list_changes(
    State(tracker): State<Arc<ChangeTracker>>,
    handle: SessionHandle,
) -> JsonResponse<Changes> {
    tracker.list_changes(&handle).await.map(Json)
}

pub async fn get_patch(
    State(tracker): State<Arc<ChangeTracker>>,
    handle: SessionHandle,
) -> Result<Vec<u8>, ApiError> {
    let change_set = tracker.refresh_change_set(&handle).await?;
    run_blocking(move || git::patch::format_patch(&change_set)).await
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct DiffQuery {
    key: String,
    #[serde(default, rename = "whole")]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    has_full_context: bool,
}

pub async fn get_file_diff(
    State(tracker): State<Arc<ChangeTracker>>,
    handle: SessionHandle,
    Query(query): Query<DiffQuery>,
) -> JsonResponse<FileDiff> {
    let change_set = tracker.get_or_refresh_change_set(&handle).await?;
    run_blocking(move || git::patch::build_file_diff(&change_set, &query.key, query.has_full_context))
        .await
        .map(Json)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ContentQuery {
    key: String,
    side: Side,
}

pub async fn get_file_content(
    State(tracker): State<Arc<ChangeTracker>>,
    handle: SessionHandle,
    Query(query): Query<ContentQuery>,
) -> Result<Vec<u8>, ApiError> {
    let change_set = tracker.get_or_refresh_change_set(&handle).await?;
    run_blocking(move || git::patch::read_file_content(&change_set, &query.key, query.side)).await
}

pub async fn plan_landing(
    State(landing_service): State<Arc<LandingService>>,
    handle: SessionHandle,
    operation: Operation,
    Body(request): Body<LandRequest>,
) -> JsonResponse<LandPlan> {
    run_to_completion(async move { landing_service.plan_landing(&handle, request, operation).await })
        .await
        .map(Json)
}

pub async fn land_changes(
    State(landing_service): State<Arc<LandingService>>,
    handle: SessionHandle,
    operation: Operation,
    Body(request): Body<LandRequest>,
) -> JsonResponse<LandResult> {
    run_to_completion(async move { landing_service.land_changes(&handle, request, operation).await })
        .await
        .map(Json)
}

pub async fn cancel_operations(handle: SessionHandle) -> EmptyResponse {
    handle.locks.cancel_operations(|_| true);
    Ok(StatusCode::NO_CONTENT)
}
