//! The router's state. A handler extracts each service that it uses as `State<Arc<SERVICE>>`.

use std::ops::Deref;
use std::sync::Arc;

use axum::extract::FromRef;

use super::auth::OriginPolicy;
use super::operations::OperationRegistry;
use crate::activity::ActivityService;
use crate::alerts::Alerts;
use crate::changes::{ChangeTracker, CleanupService, LandingService};
use crate::context::AppContext;
use crate::delegate::JobService;
use crate::devices::Devices;
use crate::hosts::HostRegistry;
use crate::session::{
    KeeperSpawner, Launcher, NameAllocator, RemovalService, RemovedSessionStore, SessionRegistry,
};
use crate::threads::Runtimes;

pub struct Services {
    pub context: Arc<AppContext>,
    pub session_registry: Arc<SessionRegistry>,
    pub name_allocator: Arc<NameAllocator>,
    pub keeper_spawner: Arc<KeeperSpawner>,
    pub launcher: Arc<Launcher>,
    pub removal_service: Arc<RemovalService>,
    pub removed_store: Arc<RemovedSessionStore>,
    pub change_tracker: Arc<ChangeTracker>,
    pub landing_service: Arc<LandingService>,
    pub cleanup_service: Arc<CleanupService>,
    pub activity_service: Arc<ActivityService>,
    pub job_service: Arc<JobService>,
    pub host_registry: Arc<HostRegistry>,
    pub alerts: Arc<Alerts>,
    pub devices: Arc<Devices>,
    pub origin_policy: Arc<OriginPolicy>,
    pub operation_registry: Arc<OperationRegistry>,
    pub runtimes: Runtimes,
    /// An error message for each stored session that could not be loaded at startup.
    pub load_errors: Vec<String>,
}

/// A newtype, since the orphan rule allows no `FromRef<Arc<Services>>` for `Arc<SERVICE>`.
#[derive(Clone)]
pub struct AppState(pub Arc<Services>);

impl Deref for AppState {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.0
    }
}

macro_rules! implement_from_ref {
    ($($field:ident: $service:ty,)*) => {$(
        impl FromRef<AppState> for Arc<$service> {
            fn from_ref(state: &AppState) -> Self {
                state.$field.clone()
            }
        }
    )*};
}

implement_from_ref! {
    context: AppContext,
    session_registry: SessionRegistry,
    name_allocator: NameAllocator,
    launcher: Launcher,
    removal_service: RemovalService,
    removed_store: RemovedSessionStore,
    change_tracker: ChangeTracker,
    landing_service: LandingService,
    cleanup_service: CleanupService,
    activity_service: ActivityService,
    job_service: JobService,
    host_registry: HostRegistry,
    alerts: Alerts,
    devices: Devices,
    origin_policy: OriginPolicy,
    operation_registry: OperationRegistry,
}
