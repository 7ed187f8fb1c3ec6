//! The routes that report on this server and its hosts.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};

use crate::hosts::HostRegistry;
use crate::hosts::protocol::VERSION;
use crate::model::{ApiError, HostStatus, ServerInfo};

pub async fn get_server_info() -> Json<ServerInfo> {
    Json(ServerInfo { version: VERSION.to_owned(), pid: std::process::id() })
}

pub async fn list_hosts(
    State(host_registry): State<Arc<HostRegistry>>,
) -> Result<Json<Vec<HostStatus>>, ApiError> {
    host_registry.reload_config().await?;
    Ok(Json(host_registry.list_statuses()))
}

pub async fn connect_host(
    State(host_registry): State<Arc<HostRegistry>>,
    Path(name): Path<String>,
) -> Result<Json<HostStatus>, ApiError> {
    let host = host_registry.get_host(&name).await?;
    host.connect().await.ok();
    Ok(Json(host.get_status()))
}
