//! Signed-in browsers, and the push messages that they get.

use serde::{Deserialize, Serialize};

use super::{AlertKind, Millis, SessionId, Status, remote};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Device {
    #[serde(deserialize_with = "remote::deserialize_id")]
    pub id: String,
    pub name: String,
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub created: Millis,
    #[serde(deserialize_with = "remote::deserialize_timestamp")]
    pub last_used: Millis,
    /// Whether it has the page open.
    pub connected: bool,
    /// Whether it made this request.
    pub current: bool,
    // Whether it has a push subscription.
    pub push: bool,
    /// Why the last push message was not delivered.
    #[serde(rename = "push_problem")]
    pub push_error: Option<String>,
}

/// Signs one device in at the public address.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Pairing {
    pub url: String,
    /// The secret in `url`, for typing.
    pub code: String,
    /// `url` as a QR code.
    pub svg: String,
    /// How long `code` is valid.
    pub seconds: u32,
}

/// The server's public VAPID key, in base64url.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct PushKey {
    pub key: String,
}

/// The result of a browser's `PushSubscription.toJSON()`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Subscription {
    pub endpoint: String,
    pub keys: SubscriptionKeys,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct SubscriptionKeys {
    // The browser's P-256 public key and its authentication secret, both in base64url (RFC 8291).
    pub p256dh: String,
    pub auth: String,
}

/// An alert, truncated to a push message's size limit. The service worker formats its text.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct PushMessage {
    pub kind: AlertKind,
    pub reminder: bool,
    pub id: SessionId,
    pub name: String,
    pub status: Status,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct SignIn {
    pub code: String,
    /// The name of this browser in the device list.
    pub name: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct Credential {
    pub token: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct SignInLink {
    pub url: String,
}
