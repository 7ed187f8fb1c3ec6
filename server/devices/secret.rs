//! Hashing of tokens and sign-in codes.

use sha2::{Digest, Sha256};

/// Secrets are compared by hash, so that the comparison time reveals nothing about them.
pub fn hash_secret(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
