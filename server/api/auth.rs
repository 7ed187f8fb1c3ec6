//! Origin checks and token authentication. The page gives shell access, so loopback needs a token too.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::config::{ConfigHandle, PublicUrl};
use crate::devices::Devices;
use crate::model::{AccessError, ApiError};

const RESPONSE_HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; \
         font-src 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'",
    ),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// Decides which `Host` and `Origin` headers the server accepts.
pub struct OriginPolicy {
    address: SocketAddr,
    config: ConfigHandle,
}

/// Returns the origin at which this machine reaches a server that is bound to `address`.
pub fn format_origin(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

impl OriginPolicy {
    pub fn new(config: ConfigHandle, address: SocketAddr) -> Self {
        Self { address, config }
    }

    pub fn local_origin(&self) -> String {
        format_origin(self.address)
    }

    /// Returns the origin at which other devices reach this server.
    pub async fn public_origin(&self) -> Result<String, ApiError> {
        let bound_ip = self.address.ip();
        match &self.config.load().await?.public_url {
            Some(public) => Ok(public.origin()),
            None if !bound_ip.is_loopback() && !bound_ip.is_unspecified() => Ok(self.local_origin()),
            None => Err(AccessError::NoPublicUrl {
                port: self.address.port(),
                config_path: self.config.path.display().to_string(),
            }
            .into()),
        }
    }

    async fn check_request(&self, headers: &HeaderMap) -> Result<(), ApiError> {
        // A local request needs no config.
        if check_origin(self.address, None, headers).is_ok() {
            return Ok(());
        }
        // The last valid config applies, so that an invalid edit does not block remote devices.
        let config = self.config.load_or_last_valid().await;
        check_origin(self.address, config.public_url.as_ref(), headers)
    }
}

/// Whether the header value `host` names the server that is bound to `address`. Accepts only
/// `localhost` and IP addresses, since any other name allows DNS rebinding.
fn is_local_host(address: SocketAddr, host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let is_local_name = match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(ip) => ip.is_loopback() || ip == address.ip() || address.ip().is_unspecified(),
        Err(_) => authority.host() == "localhost",
    };
    is_local_name && !host.contains('@') && authority.port_u16().unwrap_or(80) == address.port()
}

/// Checks the `Host` and `Origin` in `headers` against the bound `address` and `public_url`.
fn check_origin(
    address: SocketAddr,
    public_url: Option<&PublicUrl>,
    headers: &HeaderMap,
) -> Result<(), ApiError> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let matches_origin =
        |expected: String| headers.get(header::ORIGIN).is_none_or(|origin| *origin == expected);
    let is_local = is_local_host(address, host);
    if is_local && matches_origin(format!("http://{host}")) {
        return Ok(());
    }
    // A proxy either preserves the public `Host` or replaces it with this server's address.
    if !is_local && !public_url.is_some_and(|url| url.has_host(host)) {
        return Err(AccessError::ForeignHost {
            host_header: host.to_owned(),
            local_origin: format_origin(address),
        }
        .into());
    }
    if !public_url.is_some_and(|url| matches_origin(url.origin())) {
        return Err(AccessError::ForeignOrigin.into());
    }
    Ok(())
}

pub fn get_bearer_token(headers: &HeaderMap) -> Option<&str> {
    headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")
}

pub async fn require_allowed_origin(
    State(origin_policy): State<Arc<OriginPolicy>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match origin_policy.check_request(request.headers()).await {
        Ok(()) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    for (name, value) in RESPONSE_HEADERS {
        response
            .headers_mut()
            .entry(HeaderName::from_static(name))
            .or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Lets a request that revokes its own token still get its response.
#[derive(Clone, Default)]
pub struct RevocationExemption(Arc<AtomicBool>);

impl RevocationExemption {
    pub fn enable(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub async fn require_token(
    State(devices): State<Arc<Devices>>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let build_error = || ApiError::from(AccessError::InvalidToken);
    let token = get_bearer_token(request.headers()).ok_or_else(build_error)?;
    let grant = devices.authenticate(token).ok_or_else(build_error)?;
    request.extensions_mut().insert(grant.clone());
    let exemption = RevocationExemption::default();
    request.extensions_mut().insert(exemption.clone());
    // Completes when the token is revoked, which aborts the request unless its handler is exempt.
    let revocation = async {
        grant.revocation.cancelled().await;
        if exemption.0.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    };
    tokio::select! {
        response = next.run(request) => Ok(response),
        () = revocation => Err(build_error()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(public_url: Option<&str>, host: &str, origin: Option<&str>) -> bool {
        let public_url: Option<PublicUrl> = public_url.map(|url| serde_json::from_value(url.into()).unwrap());
        let mut headers = HeaderMap::new();
        headers.insert(header::HOST, host.parse().unwrap());
        if let Some(origin) = origin {
            headers.insert(header::ORIGIN, origin.parse().unwrap());
        }
        check_origin("127.0.0.1:7000".parse().unwrap(), public_url.as_ref(), &headers).is_ok()
    }

    #[test]
    fn accepts_a_local_host_only_with_its_own_origin() {
        for host in ["localhost:7000", "127.0.0.1:7000", "[::1]:7000"] {
            assert!(is_allowed(None, host, None), "{host}");
            assert!(is_allowed(None, host, Some(&format!("http://{host}"))), "{host}");
            for origin in ["http://localhost:7001", "https://other.example", "null"] {
                assert!(!is_allowed(None, host, Some(origin)), "{host} from {origin}");
            }
        }
    }

    #[test]
    fn rejects_other_hosts() {
        for host in
            ["", "localhost", "localhost:7001", "other.example:7000", "user@localhost:7000", "192.0.2.1:7000"]
        {
            assert!(!is_allowed(None, host, None), "{host}");
        }
    }

    #[test]
    fn accepts_the_public_origin_with_the_public_or_a_local_host() {
        let public_url = Some("https://grid.example");
        assert!(is_allowed(public_url, "grid.example", public_url));
        assert!(is_allowed(public_url, "127.0.0.1:7000", public_url));
        assert!(!is_allowed(public_url, "other.example", public_url));
        assert!(!is_allowed(public_url, "grid.example", Some("http://grid.example")));
    }
}
