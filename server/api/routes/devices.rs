//! Signing in, pairing, revoking and push subscriptions.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use qrcode::QrCode;
use qrcode::render::svg;

use super::response::{EmptyResponse, JsonResponse};
use crate::alerts::Alerts;
use crate::alerts::parse_subscription;
use crate::api::auth::OriginPolicy;
use crate::api::auth::{RevocationExemption, get_bearer_token};
use crate::api::extract::Body;
use crate::devices::Devices;
use crate::devices::Grant;
use crate::limits::PAIRING_CODE_LIFETIME_SECONDS;
use crate::model::{
    AccessError, ApiError, Credential, Device, Pairing, PushKey, RequestError, SignIn, SignInLink,
    Subscription,
};
use crate::threads::run_blocking;

/// The credential with which the request was authenticated.
type Requester = Extension<Grant>;

/// A printed link may be copied to a log, so it expires.
const LINK_LIFETIME: Duration = Duration::from_hours(1);

/// Returns a link that signs in one browser on this machine.
pub fn create_local_link(
    devices: &Devices,
    origin_policy: &OriginPolicy,
    requester: Option<&Grant>,
) -> String {
    format_link(&origin_policy.local_origin(), &devices.create_sign_in_code(LINK_LIFETIME, requester))
}

/// Browsers keep a fragment out of requests, and so out of a proxy's log.
fn format_link(origin: &str, code: &str) -> String {
    format!("{origin}/#code={code}")
}

pub async fn sign_in(
    State(devices): State<Arc<Devices>>,
    headers: HeaderMap,
    Body(request): Body<SignIn>,
) -> JsonResponse<Credential> {
    let token = run_blocking(move || Ok(devices.sign_in(&request, get_bearer_token(&headers))?)).await?;
    Ok(Json(Credential { token }))
}

pub async fn create_sign_in_link(
    State(devices): State<Arc<Devices>>,
    State(origin_policy): State<Arc<OriginPolicy>>,
    requester: Requester,
) -> Json<SignInLink> {
    Json(SignInLink { url: create_local_link(&devices, &origin_policy, Some(&requester)) })
}

pub async fn create_pairing(
    State(devices): State<Arc<Devices>>,
    State(origin_policy): State<Arc<OriginPolicy>>,
    requester: Requester,
) -> JsonResponse<Pairing> {
    let origin = origin_policy.public_origin().await?;
    let code = devices
        .create_sign_in_code(Duration::from_secs(PAIRING_CODE_LIFETIME_SECONDS.into()), Some(&requester));
    let url = format_link(&origin, &code);
    let svg = QrCode::new(&url).map_err(anyhow::Error::from)?.render::<svg::Color>().build();
    Ok(Json(Pairing { url, code, svg, seconds: PAIRING_CODE_LIFETIME_SECONDS }))
}

pub async fn list_devices(State(devices): State<Arc<Devices>>, requester: Requester) -> Json<Vec<Device>> {
    Json(devices.list(&requester))
}

pub async fn revoke_device(
    State(devices): State<Arc<Devices>>,
    requester: Requester,
    exemption: Extension<RevocationExemption>,
    Path(id): Path<String>,
) -> JsonResponse<Device> {
    exemption.enable();
    run_blocking(move || Ok(devices.revoke(&id, &requester)?)).await.map(Json)
}

pub async fn rotate_token(
    State(devices): State<Arc<Devices>>,
    exemption: Extension<RevocationExemption>,
) -> EmptyResponse {
    exemption.enable();
    run_blocking(move || Ok(devices.rotate_token()?)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn get_push_key(State(alerts): State<Arc<Alerts>>) -> JsonResponse<PushKey> {
    let vapid = run_blocking(move || alerts.push.load_vapid_key()).await?;
    Ok(Json(PushKey { key: vapid.public_key() }))
}

async fn set_subscription(
    devices: Arc<Devices>,
    requester: &Grant,
    subscription: Option<Subscription>,
) -> EmptyResponse {
    let build_not_a_device_error = || ApiError::from(AccessError::NotADevice);
    let device = requester.device.clone().ok_or_else(build_not_a_device_error)?;
    run_blocking(move || Ok(devices.set_subscription(&device, subscription)?)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn subscribe_to_push(
    State(devices): State<Arc<Devices>>,
    requester: Requester,
    Body(subscription): Body<Subscription>,
) -> EmptyResponse {
    parse_subscription(&subscription)
        .map_err(|error| ApiError::from(RequestError::InvalidRequest { cause: format!("{error:#}") }))?;
    set_subscription(devices, &requester, Some(subscription)).await
}

pub async fn unsubscribe_from_push(
    State(devices): State<Arc<Devices>>,
    requester: Requester,
) -> EmptyResponse {
    set_subscription(devices, &requester, None).await
}
