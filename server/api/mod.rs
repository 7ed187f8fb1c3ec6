//! The HTTP server: the JSON API, the stream and the embedded page.

mod assets;
mod auth;
mod caller;
mod extract;
mod forward;
mod operations;
mod route;
mod routes;
mod signature;
mod state;
mod stream;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream};
use tracing::Instrument;

use self::auth::OriginPolicy;
pub use self::auth::format_origin;
pub use self::caller::{AGENT_CALLER_SUFFIX, CALLER_HEADER, PERMISSIONS_HEADER};
pub use self::forward::UNREACHABLE_HOSTS_HEADER;
pub use self::routes::build_route_table;
use self::routes::devices::create_local_link;
use self::state::{AppState, Services};
use crate::activity::{ActivityService, start_activity_watchers};
use crate::alerts::Alerts;
use crate::changes::{ChangeTracker, CleanupService, LandingService, start_background_refresh};
use crate::config::ConfigHandle;
use crate::context::AppContext;
use crate::delegate::{JobService, ReportBuilder, start_job_supervisors};
use crate::devices::Devices;
use crate::hosts::HostRegistry;
use crate::model::{ApiError, ErrorCode};
use crate::paths::StatePaths;
use crate::session::teardown::suspend_idle_sessions;
use crate::session::{
    KeeperSpawner, LaunchQueue, Launcher, LayoutStore, NameAllocator, RemovalService, RemovedSessionStore,
    SessionRegistry, recover_sessions,
};
use crate::threads::Runtimes;

const KEEPALIVE_IDLE_TIME: Duration = Duration::from_secs(60);
const KEEPALIVE_PROBE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Server {
    state: AppState,
}

impl Server {
    /// The composition root: loads the stored sessions, constructs each service, and starts the background tasks.
    /// It must run on the control runtime, on which those tasks stay.
    pub async fn start(
        paths: StatePaths,
        config: ConfigHandle,
        tmux_by_default: bool,
        address: SocketAddr,
        runtimes: Runtimes,
    ) -> Result<Self> {
        let layout_store = Arc::new(LayoutStore::open(paths.layout())?);
        let context = Arc::new(AppContext::new(paths.clone(), config.clone())?);
        if tmux_by_default {
            context.tmux.ensure_available().await?;
        }
        let registry = Arc::new(SessionRegistry::new(layout_store.clone()));
        let load_errors = recover_sessions(&context, &registry, &layout_store).await?;

        let name_allocator = Arc::new(NameAllocator::new(registry.clone()));
        let keeper_spawner = Arc::new(KeeperSpawner::new(context.clone()));
        let launch_queue = LaunchQueue::start(context.clone(), registry.clone(), keeper_spawner.clone());
        let launcher = Arc::new(Launcher::new(
            context.clone(),
            registry.clone(),
            layout_store.clone(),
            name_allocator.clone(),
            keeper_spawner.clone(),
            launch_queue,
            tmux_by_default,
        ));
        let removed_store = RemovedSessionStore::start(context.clone());
        let removal_service = Arc::new(RemovalService::new(
            context.clone(),
            registry.clone(),
            layout_store.clone(),
            name_allocator.clone(),
            removed_store.clone(),
        ));
        tokio::spawn(suspend_idle_sessions(context.clone(), registry.clone()));

        let change_tracker = Arc::new(ChangeTracker::new(context.git.clone(), registry.clone()));
        let landing_service =
            Arc::new(LandingService::new(context.clone(), change_tracker.clone(), launcher.clone()));
        let cleanup_service = Arc::new(CleanupService::new(
            context.clone(),
            registry.clone(),
            change_tracker.clone(),
            removal_service.clone(),
            removed_store.clone(),
        ));
        start_background_refresh(context.git.clone(), &registry, change_tracker.clone())?;

        let activity_service =
            Arc::new(ActivityService::new(paths.clone(), config.clone(), registry.clone()));
        start_activity_watchers(context.clone(), registry.clone(), activity_service.clone());

        let host_registry =
            HostRegistry::start(context.clone(), registry.clone(), layout_store, runtimes.sockets.clone())
                .await;
        let devices = Arc::new(Devices::open(&paths)?);
        let alerts = Alerts::start(context.clone(), host_registry.clone(), devices.clone());

        let report_builder = Arc::new(ReportBuilder::new(activity_service.clone(), change_tracker.clone()));
        let job_service = Arc::new(JobService::new(
            context.clone(),
            registry.clone(),
            launcher.clone(),
            report_builder.clone(),
        ));
        start_job_supervisors(context.clone(), &registry, launcher.clone(), report_builder);

        let services = Services {
            context,
            session_registry: registry,
            name_allocator,
            keeper_spawner,
            launcher,
            removal_service,
            removed_store,
            change_tracker,
            landing_service,
            cleanup_service,
            activity_service,
            job_service,
            host_registry,
            alerts,
            devices,
            origin_policy: Arc::new(OriginPolicy::new(config, address)),
            operation_registry: Arc::default(),
            runtimes,
            load_errors,
        };
        Ok(Self { state: AppState(Arc::new(services)) })
    }

    pub fn create_sign_in_link(&self) -> String {
        create_local_link(&self.state.devices, &self.state.origin_policy, None)
    }

    pub async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        let state = self.state;
        let app = Router::new()
            .nest("/api", route::build_router(build_route_table(), &state))
            .fallback(get(assets::serve_asset))
            .layer(middleware::from_fn_with_state(state.clone(), auth::require_allowed_origin))
            .layer(middleware::from_fn_with_state(state.runtimes.clone(), handle_on_control_runtime))
            .with_state(state);
        let listener = listener.tap_io(|socket| {
            if let Err(error) = configure_socket(socket) {
                tracing::debug!("cannot configure a client's socket: {error}");
            }
        });
        axum::serve(listener, app).await
    }
}

/// A handler may parse or serialize megabytes, or start a process, which must not delay a keystroke.
async fn handle_on_control_runtime(
    State(runtimes): State<Runtimes>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    Ok(runtimes.run_on_control(run_in_request_span(request, next)).await?)
}

/// The span names the session and the operation through the path. It omits the query, which can hold a user's text.
async fn run_in_request_span(request: Request, next: Next) -> Response {
    let span = tracing::info_span!("request", method = %request.method(), path = %request.uri().path());
    let start_time = Instant::now();
    let response = next.run(request).instrument(span.clone()).await;
    tracing::debug!(parent: &span, status = response.status().as_u16(), elapsed = ?start_time.elapsed(), "responded");
    response
}

/// `TCP_NODELAY` sends each keystroke immediately. Keepalive closes a connection whose peer, such as a phone, is offline.
fn configure_socket(socket: &TcpStream) -> std::io::Result<()> {
    socket.set_nodelay(true)?;
    let keepalive =
        TcpKeepalive::new().with_time(KEEPALIVE_IDLE_TIME).with_interval(KEEPALIVE_PROBE_INTERVAL);
    SockRef::from(socket).set_tcp_keepalive(&keepalive)
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        use ErrorCode::*;
        let status = match self.code {
            Unauthorized => StatusCode::UNAUTHORIZED,
            Forbidden => StatusCode::FORBIDDEN,
            NotFound => StatusCode::NOT_FOUND,
            TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            // 408 would make browsers send the request again.
            Timeout | Unconfirmed => StatusCode::GATEWAY_TIMEOUT,
            HostUnreachable => StatusCode::BAD_GATEWAY,
            Internal => StatusCode::INTERNAL_SERVER_ERROR,
            BadRequest | BadAgent | BadDirectory | BadHost | BadBase | BadBranch | BadName | BadArguments => {
                StatusCode::BAD_REQUEST
            }
            _ => StatusCode::CONFLICT,
        };
        (status, axum::Json(self)).into_response()
    }
}
