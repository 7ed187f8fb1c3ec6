//! Web Push. Each message is encrypted for one browser, so the push service cannot read it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use futures_util::future::join_all;
use sha2::{Digest, Sha256};
use ureq::http::{Request, StatusCode, header};
use ureq::tls::{Certificate, TlsConfig};
use url::Url;
use web_push_native::{WebPushBuilder, p256};

use super::vapid::Vapid;
use crate::config::{PublicUrl, is_https_or_loopback};
use crate::devices::{Devices, Subscriber};
use crate::limits::{MAX_NAME_CHARACTERS, MAX_PUSH_ENDPOINT_BYTES};
use crate::model::{self, Alert, AlertKind, PushMessage, Status, Subscription};
use crate::paths::StatePaths;
use crate::text::truncate_line;

/// Three texts of this length and a name fit in the 4 kB of a message, even if JSON escapes every character.
const MAX_TEXT_CHARACTERS: usize = 140;
/// How long a push service stores a message for an offline device.
const MESSAGE_TTL: Duration = Duration::from_hours(6);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
/// The delay before each delivery attempt.
const ATTEMPT_DELAYS_SECONDS: [u64; 4] = [0, 1, 10, 60];
/// Push services require a contact, and Apple's rejects one on localhost.
const FALLBACK_CONTACT: &str = "mailto:nobody@example.org";

pub struct PushService {
    devices: Arc<Devices>,
    key_file: PathBuf,
    key_creation_lock: Mutex<()>,
}

/// Validates the endpoint and keys. Returns the endpoint and a message builder for it.
pub fn parse_subscription(Subscription { endpoint, keys }: &Subscription) -> Result<(Url, WebPushBuilder)> {
    ensure!(
        endpoint.len() <= MAX_PUSH_ENDPOINT_BYTES,
        "an endpoint has at most {MAX_PUSH_ENDPOINT_BYTES} bytes"
    );
    let url = Url::parse(endpoint).context("the endpoint is not a URL")?;
    ensure!(is_https_or_loopback(&url), "the endpoint must start with https://");
    let decode = |key: &str| BASE64.decode(key.trim_end_matches('=')).ok();
    let public_key = decode(&keys.p256dh).and_then(|bytes| p256::PublicKey::from_sec1_bytes(&bytes).ok());
    let auth = decode(&keys.auth).and_then(|bytes| <[u8; 16]>::try_from(bytes).ok());
    let public_key = public_key.context("p256dh is not a key")?;
    let auth = auth.context("auth is not 16 bytes")?;
    let builder = WebPushBuilder::new(url.as_str().parse()?, public_key, auth);
    Ok((url, builder.with_valid_duration(MESSAGE_TTL)))
}

impl From<Alert> for PushMessage {
    fn from(Alert { kind, reminder, session }: Alert) -> Self {
        // The limit covers a session name and a host name.
        let name = truncate_line(&session.format_qualified_name(), 2 * MAX_NAME_CHARACTERS);
        let truncate = |text: String| truncate_line(&text, MAX_TEXT_CHARACTERS);
        let request = session.status.request.map(|request| model::Request {
            subject: truncate(request.subject),
            body: String::new(),
            questions: Vec::new(),
            note: None,
            subagent: None,
            choices: Vec::new(),
            ..request
        });
        let status = Status {
            request,
            reason: None,
            last_prompt: None,
            detail: session.status.detail.map(truncate),
            last_reply: session.status.last_reply.map(truncate),
            ..session.status
        };
        Self { kind, reminder, id: session.id, name, status }
    }
}

impl PushService {
    pub fn new(paths: &StatePaths, devices: Arc<Devices>) -> Self {
        Self { devices, key_file: paths.push_key(), key_creation_lock: Mutex::default() }
    }

    pub fn has_subscribers(&self) -> bool {
        !self.devices.list_subscribers().is_empty()
    }

    pub fn load_vapid_key(&self) -> Result<Vapid> {
        let _guard = self.key_creation_lock.lock().unwrap();
        Vapid::open(&self.key_file)
    }

    /// Sends `message` to all subscribers concurrently. Dropping the future cancels pending attempts.
    pub async fn send(self: Arc<Self>, message: PushMessage, public_url: Option<PublicUrl>) {
        let contact = public_url.map(|url| url.origin()).filter(|origin| origin.starts_with("https:"));
        let contact = contact.as_deref().unwrap_or(FALLBACK_CONTACT);
        let subscribers = self.devices.list_subscribers();
        let deliveries = subscribers.iter().map(|subscriber| {
            subscriber
                .revocation
                .run_until_cancelled(self.deliver_with_retries(subscriber, &message, contact))
        });
        join_all(deliveries).await;
    }

    async fn deliver_with_retries(
        self: &Arc<Self>,
        subscriber: &Subscriber,
        message: &PushMessage,
        contact: &str,
    ) {
        for seconds in ATTEMPT_DELAYS_SECONDS {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            let guard = subscriber.push_lock.clone().lock_owned().await;
            if !self
                .devices
                .list_subscribers()
                .iter()
                .any(|current| current.subscription == subscriber.subscription)
            {
                return;
            }
            let push = self.clone();
            let subscription = subscriber.subscription.clone();
            let message = message.clone();
            let contact = contact.to_owned();
            let post_task = tokio::task::spawn_blocking(move || {
                let _guard = guard;
                let status = send_request(push.build_request(&subscription, &message, &contact)?)?;
                if matches!(status, StatusCode::NOT_FOUND | StatusCode::GONE) {
                    push.devices.remove_subscription(&subscription)?;
                }
                Ok(status)
            });
            let (error_message, is_retryable) = match post_task.await.map_err(anyhow::Error::from).flatten() {
                Ok(status) if status.is_success() => {
                    return self.devices.set_push_error(&subscriber.device, None);
                }
                Ok(status) => (
                    format!("the push service answered {status}"),
                    status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS,
                ),
                Err(error) => (format!("{error:#}"), true),
            };
            tracing::warn!("a push to device {} failed: {error_message}", subscriber.device);
            self.devices.set_push_error(&subscriber.device, Some(error_message));
            if !is_retryable {
                return;
            }
        }
    }

    fn build_request(
        &self,
        subscription: &Subscription,
        message: &PushMessage,
        contact: &str,
    ) -> Result<Request<Vec<u8>>> {
        let (url, builder) = parse_subscription(subscription)?;
        let authorization =
            self.load_vapid_key()?.build_authorization(&url.origin().ascii_serialization(), contact);
        let urgency = if message.kind == AlertKind::Waiting { "high" } else { "normal" };
        // A message replaces an undelivered one with the same topic, which has at most 32 characters (RFC 8030).
        let topic = hex::encode(&Sha256::digest(&message.id.0)[..16]);

        let mut request = builder.build(serde_json::to_vec(message)?)?;
        let headers = request.headers_mut();
        headers.insert(header::AUTHORIZATION, authorization.parse()?);
        headers.insert("urgency", urgency.parse()?);
        headers.insert("topic", topic.parse()?);
        Ok(request)
    }
}

fn send_request(request: Request<Vec<u8>>) -> Result<StatusCode> {
    #[expect(deprecated, reason = "AWS-LC would add a large C library to every first build")]
    let crypto_provider = Arc::new(rustls::crypto::ring::default_provider());
    // The system's root certificates include that of a corporate proxy.
    let authorities = rustls_native_certs::load_native_certs().certs;
    let roots = authorities.iter().map(|authority| Certificate::from_der(authority).to_owned());
    let config = ureq::Agent::config_builder()
        .tls_config(
            TlsConfig::builder()
                .root_certs(roots.into())
                .unversioned_rustls_crypto_provider(crypto_provider)
                .build(),
        )
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(REQUEST_TIMEOUT));
    Ok(config.build().new_agent().run(request).context("cannot reach the push service")?.status())
}
