//! Single-use codes that a browser exchanges for a token. A code is in a sign-in link, or is typed on a new device.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use tokio_util::sync::CancellationToken;

use super::secret::hash_secret;
use crate::model::{AccessError, ApiError};
use crate::text::generate_random_hex;

/// Short enough to type, and too long to guess within its lifetime.
const CODE_BYTES: usize = 10;

/// Keyed by the hash of the code.
#[derive(Default)]
pub struct SignInCodes(HashMap<String, CodeEntry>);

struct CodeEntry {
    /// Wall-clock time, because the monotonic clock stops during system sleep.
    expires_at: SystemTime,
    /// Cancelled when the token that requested the code is revoked.
    revocation: CancellationToken,
}

impl CodeEntry {
    fn is_valid(&self) -> bool {
        SystemTime::now() < self.expires_at && !self.revocation.is_cancelled()
    }
}

impl SignInCodes {
    /// Returns a new code, which is valid for `lifetime` or until `revocation` is cancelled.
    pub fn create(&mut self, lifetime: Duration, revocation: CancellationToken) -> String {
        self.0.retain(|_, entry| entry.is_valid());
        let code = generate_random_hex(CODE_BYTES);
        self.0.insert(hash_secret(&code), CodeEntry { expires_at: SystemTime::now() + lifetime, revocation });
        code
    }

    /// Consumes `code`, ignoring whitespace and letter case.
    pub fn redeem(&mut self, code: &str) -> Result<(), ApiError> {
        let code = code.split_whitespace().collect::<String>().to_lowercase();
        match self.0.remove(&hash_secret(&code)) {
            Some(entry) if entry.is_valid() => Ok(()),
            _ => Err(AccessError::ExpiredSignInCode.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_an_expired_code() {
        let mut codes = SignInCodes::default();
        let valid = codes.create(Duration::from_hours(1), CancellationToken::new());
        let expired = codes.create(Duration::ZERO, CancellationToken::new());
        assert!(codes.redeem(&expired).is_err());
        assert!(codes.redeem(&valid).is_ok());
    }
}
