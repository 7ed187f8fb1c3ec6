//! One row of the route table, and the middleware that enforces its permission.

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::handler::Handler;
use axum::http::Method;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

use super::auth;
use super::caller::Caller;
use super::forward::{ForwardPolicy, MergeFunction, Scope, forward_to_hosts};
use super::signature::{HandlerOutput, Signature};
use super::state::AppState;
use crate::limits::MAX_UNREAD_INPUT_BYTES;
use crate::model::{ApiError, RequestError};

/// Who may call a route from a session's tile.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "permission", content = "action", rename_all = "snake_case")]
pub enum Permission {
    /// Agents and humans.
    Any,
    /// Only humans. Holds the action that completes the error message "an agent cannot …".
    Human(&'static str),
}

#[derive(Serialize)]
pub struct Route {
    #[serde(serialize_with = "serialize_method")]
    method: Method,
    path: &'static str,
    #[serde(flatten)]
    permission: Permission,
    requires_token_header: bool,
    #[serde(skip)]
    forward_policy: ForwardPolicy,
    #[serde(skip)]
    handler: MethodRouter<AppState>,
    #[cfg(test)]
    #[serde(skip)]
    list_request_fields: fn(&ts_rs::Config) -> Vec<Option<String>>,
    #[cfg(test)]
    #[serde(skip)]
    format_response_type: fn(&ts_rs::Config) -> String,
}

fn serialize_method<S: Serializer>(method: &Method, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(method.as_str())
}

impl Route {
    pub fn new<H, Marker: 'static, Arguments>(
        method: Method,
        path: &'static str,
        permission: Permission,
        scope: Scope,
        handler: H,
    ) -> Self
    where
        H: Handler<Marker, AppState> + Signature<Arguments>,
    {
        let filter = MethodFilter::try_from(method.clone()).expect("the table has only standard methods");
        Self {
            method,
            path,
            permission,
            requires_token_header: true,
            forward_policy: ForwardPolicy { path_template: path, scope, response_format: H::Output::FORMAT },
            handler: on(filter, handler),
            #[cfg(test)]
            list_request_fields: H::list_request_fields,
            #[cfg(test)]
            format_response_type: H::Output::format_type,
        }
    }

    /// Creates a route that covers all machines. `merge` must take the type that `handler` returns.
    pub fn merged<H, Marker: 'static, Arguments, T: Serialize + DeserializeOwned + 'static>(
        method: Method,
        path: &'static str,
        permission: Permission,
        merge: MergeFunction<T>,
        handler: H,
    ) -> Self
    where
        H: Handler<Marker, AppState> + Signature<Arguments, Output = Result<Json<T>, ApiError>>,
    {
        Self::new(method, path, permission, Scope::from_merge_function(merge), handler)
    }

    /// For a handler that checks a secret in the body or the first message.
    pub fn without_token_header(self) -> Self {
        let is_local = matches!(self.forward_policy.scope, Scope::Local);
        assert!(is_local, "{} would forward unauthenticated requests to hosts", self.path);
        Self { requires_token_header: false, ..self }
    }

    /// The permission is checked before forwarding, so it holds whichever version a host runs.
    fn add_to(self, router: Router<AppState>, state: &AppState) -> Router<AppState> {
        let forwarding = from_fn_with_state((state.clone(), self.forward_policy), forward_to_hosts);
        let permission_check = from_fn_with_state((state.clone(), self.permission), check_permission);
        router.route(self.path, self.handler.route_layer(forwarding).route_layer(permission_check))
    }

    /// Returns this route's line in the TypeScript type `Routes`.
    #[cfg(test)]
    pub fn format_typescript_entry(&self, config: &ts_rs::Config) -> String {
        let path_parameters =
            self.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let mut fields: Vec<_> = path_parameters.map(|name| format!("{name}: string")).collect();
        fields.extend((self.list_request_fields)(config).into_iter().flatten());
        if self.forward_policy.scope.accepts_host_parameter() {
            fields.push("host?: string | null".to_owned());
        }
        let request = format!("{{ {} }}", fields.join(", "));
        let response = (self.format_response_type)(config);
        format!("\"{} {}\": {{ request: {request}, response: {response} }},", self.method, self.path)
    }
}

pub fn build_router(table: Vec<Route>, state: &AppState) -> Router<AppState> {
    let (with_token, without_token): (Vec<_>, Vec<_>) =
        table.into_iter().partition(|route| route.requires_token_header);
    let add_route = |router, route: Route| route.add_to(router, state);
    let router = with_token
        .into_iter()
        .fold(Router::new(), add_route)
        .fallback(async || ApiError::from(RequestError::UnknownRoute))
        .layer(DefaultBodyLimit::max(MAX_UNREAD_INPUT_BYTES))
        .layer(from_fn_with_state(state.clone(), auth::require_token));
    without_token.into_iter().fold(router, add_route)
}

async fn check_permission(
    State((state, permission)): State<(AppState, Permission)>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let caller = Caller::identify(&state.session_registry, request.headers()).await?;
    if let Some(permissions) = &caller.0 {
        if !request.method().is_safe() {
            permissions.require_known_session()?;
        }
        if let Permission::Human(action) = permission {
            permissions.require_human_for(action)?;
        }
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}
