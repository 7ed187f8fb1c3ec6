//! The HTTP client for the running server's API.

use anyhow::{Context, Result};
use percent_encoding::percent_decode;
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Method, Request, header};

use super::lock::get_running_origin;
use crate::agent;
use crate::api::{AGENT_CALLER_SUFFIX, CALLER_HEADER, PERMISSIONS_HEADER, UNREACHABLE_HOSTS_HEADER};
use crate::model::ApiError;
use crate::paths::{SESSION_VARIABLE, StatePaths};
use crate::text::encode_url_component;

#[derive(Clone)]
pub struct Client {
    pub origin: String,
    pub token: String,
    /// The machine that requests are for, unless they name a session.
    pub host: Option<String>,
    /// The name and value of the header that identifies the tile in which this command runs.
    pub caller_header: Option<(&'static str, String)>,
}

pub fn build_session_path(id: &str, suffix: &str) -> String {
    format!("/sessions/{}{suffix}", encode_url_component(id))
}

impl Client {
    pub fn connect(paths: &StatePaths) -> Result<Self> {
        let mut client = Self::connect_with_session_id(paths)?;
        // In a tile of a server with another state directory, only that server knows the session's permissions, so
        // they are fetched from it. If that fails, this server treats the session id as unknown.
        if client.caller_header.is_some()
            && let Some(tile_paths) = paths.find_other_tile_home()
            && let Ok(tile_client) = Self::connect_with_session_id(&tile_paths)
            && let Ok(permissions) = tile_client.get::<serde_json::Value>("/caller")
        {
            client.caller_header = Some((PERMISSIONS_HEADER, permissions.to_string()));
        }
        Ok(client)
    }

    fn connect_with_session_id(paths: &StatePaths) -> Result<Self> {
        let origin = get_running_origin(paths).with_context(|| {
            format!("no server is running for {}; start one with `agentgrid serve`", paths.root.display())
        })?;
        let token = std::fs::read_to_string(paths.token())
            .with_context(|| format!("cannot read {}", paths.token().display()))?;
        let session_id = std::env::var(SESSION_VARIABLE).ok().filter(|id| !id.is_empty());
        let is_run_by_agent = agent::list_parent_variables()
            .into_iter()
            .any(|variables| std::env::var_os(variables.marker).is_some());
        let suffix = if is_run_by_agent { AGENT_CALLER_SUFFIX } else { "" };
        let caller_header = session_id.map(|id| (CALLER_HEADER, id + suffix));
        Ok(Self { origin, token: token.trim().to_owned(), host: None, caller_header })
    }

    /// Returns the host and port, such as `127.0.0.1:7501`.
    pub fn address(&self) -> &str {
        self.origin.trim_start_matches("http://")
    }

    pub fn stream_url(&self) -> String {
        format!("ws://{}/api/stream", self.address())
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::GET, path, Vec::new())
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(Method::POST, path, serde_json::to_vec(body)?)
    }

    pub fn send<T: DeserializeOwned>(&self, method: Method, path: &str, body: Vec<u8>) -> Result<T> {
        let content = self.send_raw(method, path, body)?;
        Ok(serde_json::from_slice(if content.is_empty() { b"null" } else { &content })?)
    }

    /// Returns the response body unparsed. An error response becomes an [`ApiError`].
    pub fn send_raw(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Vec<u8>> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let host_parameter =
            self.host.as_ref().map(|host| format!("{separator}host={}", encode_url_component(host)));
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}/api{path}{}", self.origin, host_parameter.unwrap_or_default()))
            .header(header::AUTHORIZATION, format!("Bearer {}", self.token))
            .header(header::CONTENT_TYPE, "application/json");
        if let Some((name, value)) = &self.caller_header {
            request = request.header(*name, value);
        }
        // A proxy from the environment must not see the token.
        let http_agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        let describe_failure = || format!("cannot reach the server at {}", self.origin);
        let mut response = http_agent.run(request.body(body)?).with_context(describe_failure)?;
        let content = response.body_mut().with_config().read_to_vec().with_context(describe_failure)?;
        for host in response.headers().get_all(UNREACHABLE_HOSTS_HEADER) {
            eprintln!(
                "warning: the host `{}` did not respond, so the result omits it",
                percent_decode(host.as_bytes()).decode_utf8_lossy()
            );
        }
        if !response.status().is_success() {
            return Err(serde_json::from_slice::<ApiError>(&content).context(response.status())?.into());
        }
        Ok(content)
    }
}
