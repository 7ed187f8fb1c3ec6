//! The routes that read transcripts or run jobs. `docs/cli.md` lists them.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use serde::Deserialize;

use super::response::{JsonResponse, run_to_completion};
use crate::activity::report::DelegationCollector;
use crate::activity::{ActivityService, diagnostics, directory_scan, timeline, trace};
use crate::api::caller::Caller;
use crate::api::extract::{Body, Query};
use crate::context::AppContext;
use crate::delegate::JobService;
use crate::limits::DEFAULT_SEARCH_HITS;
use crate::model::{
    DelegationReport, Diagnostics, JobReport, NewJob, SearchHit, Session, SubagentTrace, Timeline,
};
use crate::process::Operation;
use crate::session::SessionHandle;
use crate::threads::run_blocking;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SearchQuery {
    text: String,
    limit: Option<usize>,
}

pub async fn search_transcripts(
    State(activity_service): State<Arc<ActivityService>>,
    Query(query): Query<SearchQuery>,
) -> JsonResponse<Vec<SearchHit>> {
    let limit = query.limit.unwrap_or(DEFAULT_SEARCH_HITS);
    run_blocking(move || activity_service.search_transcripts(&query.text, limit)).await.map(Json)
}

pub async fn get_timeline(
    State(activity_service): State<Arc<ActivityService>>,
    Path(id): Path<String>,
    Query(query): Query<timeline::TimelineQuery>,
) -> JsonResponse<Timeline> {
    activity_service
        .query_by_id_or_name(&id, move |transcripts| timeline::read_page(transcripts, &query))
        .await
        .map(Json)
}

pub async fn list_session_delegations(
    State(activity_service): State<Arc<ActivityService>>,
    Path(id): Path<String>,
) -> JsonResponse<DelegationReport> {
    activity_service
        .query_by_id_or_name(&id, |transcripts| {
            Ok(DelegationCollector::from_transcripts(transcripts).into_report())
        })
        .await
        .map(Json)
}

pub async fn get_subagent_trace(
    State(activity_service): State<Arc<ActivityService>>,
    Path((id, agent_id)): Path<(String, String)>,
) -> JsonResponse<SubagentTrace> {
    activity_service
        .query_by_id_or_name(&id, move |transcripts| trace::build_session_trace(transcripts, &agent_id))
        .await
        .map(Json)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SourceQuery {
    // A directory of transcripts to read instead of those of the sessions.
    from: Option<String>,
}

pub async fn list_delegations(
    State(context): State<Arc<AppContext>>,
    State(activity_service): State<Arc<ActivityService>>,
    Query(query): Query<SourceQuery>,
) -> JsonResponse<DelegationReport> {
    let Some(raw_path) = query.from else {
        return activity_service.build_delegation_report().await.map(Json);
    };
    let directory = context.resolve_path(&raw_path);
    let config = context.config.load().await?;
    run_blocking(move || directory_scan::build_report(&directory, &config.flags)).await.map(Json)
}

pub async fn find_subagent_trace(
    State(context): State<Arc<AppContext>>,
    State(activity_service): State<Arc<ActivityService>>,
    Path(agent_id): Path<String>,
    Query(query): Query<SourceQuery>,
) -> JsonResponse<SubagentTrace> {
    let Some(raw_path) = query.from else {
        return activity_service.find_subagent_trace(&agent_id).await.map(Json);
    };
    let directory = context.resolve_path(&raw_path);
    let config = context.config.load().await?;
    run_blocking(move || directory_scan::find_trace(&directory, &agent_id, &config.flags)).await.map(Json)
}

pub async fn save_diagnostics(
    State(context): State<Arc<AppContext>>,
    State(activity_service): State<Arc<ActivityService>>,
    handle: SessionHandle,
) -> JsonResponse<Diagnostics> {
    diagnostics::save_diagnostics(context.paths.clone(), &activity_service, &handle).await.map(Json)
}

pub async fn create_job(
    State(job_service): State<Arc<JobService>>,
    caller: Caller,
    operation: Operation,
    Body(request): Body<NewJob>,
) -> JsonResponse<Session> {
    run_to_completion(async move { job_service.create_job(request, caller.0, operation).await })
        .await
        .map(Json)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ReportQuery {
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    wait: bool,
}

pub async fn get_job_report(
    State(job_service): State<Arc<JobService>>,
    handle: SessionHandle,
    Query(query): Query<ReportQuery>,
) -> JsonResponse<JobReport> {
    if query.wait {
        job_service.wait_for_report(&handle).await.map(Json)
    } else {
        job_service.get_report(&handle).await.map(Json)
    }
}
