//! The server's identity towards push services (RFC 8292). Subscriptions are tied to its key.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::json;
use web_push_native::p256::ecdsa::signature::Signer;
use web_push_native::p256::ecdsa::{Signature, SigningKey};
use web_push_native::p256::elliptic_curve::Generate;

use crate::store::{read_if_present, write_atomically};
use crate::time::Time;

/// The validity of a signed JWT. Push services allow at most 24 hours; the margin covers clock skew.
const TOKEN_LIFETIME: Duration = Duration::from_hours(12);

pub struct Vapid(SigningKey);

impl Vapid {
    /// Loads the key from `file`, or generates and stores one if `file` does not exist.
    pub fn open(file: &Path) -> Result<Self> {
        if let Some(bytes) = read_if_present(file)? {
            let build_error_message =
                || format!("{} is damaged; delete it, and open each device again", file.display());
            return SigningKey::from_slice(&bytes).ok().map(Self).with_context(build_error_message);
        }
        let key = SigningKey::try_generate()?;
        write_atomically(file, &key.to_bytes())?;
        Ok(Self(key))
    }

    pub fn public_key(&self) -> String {
        let is_compressed = false;
        BASE64.encode(self.0.verifying_key().to_sec1_point(is_compressed))
    }

    /// Returns the `Authorization` header for the push service at origin `audience`. web-push-native can build it
    /// too, but only with a JWT library that adds some fifty crates.
    pub fn build_authorization(&self, audience: &str, contact: &str) -> String {
        let expires = Time::now().millis() / 1000 + TOKEN_LIFETIME.as_secs();
        let parts =
            [json!({"typ": "JWT", "alg": "ES256"}), json!({"aud": audience, "sub": contact, "exp": expires})];
        let signing_input = parts.map(|part| BASE64.encode(part.to_string())).join(".");
        let signature: Signature = self.0.sign(signing_input.as_bytes());
        format!("vapid t={signing_input}.{}, k={}", BASE64.encode(signature.to_bytes()), self.public_key())
    }
}
