//! Tokens and signed-in devices. The CLI uses the master token in the `token` file, and each browser
//! has its own token.

mod secret;
mod sign_in_codes;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use self::secret::hash_secret;
use self::sign_in_codes::SignInCodes;
use crate::limits::{MAX_DEVICES, MAX_NAME_CHARACTERS};
use crate::model::{
    AccessError, ApiError, Device, MatchKind, Millis, SignIn, Subscription, resolve_by_id_or_name,
};
use crate::paths::StatePaths;
use crate::store::{load_or_quarantine, read_if_present, save, write_atomically};
use crate::text::{generate_random_hex, truncate_line};
use crate::time::Time;

/// The minimum interval between writes that only update `last_used`.
const LAST_USED_SAVE_INTERVAL_MS: Millis = 5 * 60 * 1000;
const TOKEN_BYTES: usize = 32;

pub struct Devices {
    file: PathBuf,
    token_file: PathBuf,
    /// Never held during file I/O, since the socket thread takes it.
    state: Mutex<State>,
    /// Locked before `state` to write `file`, so that an older list never replaces a newer one.
    save_lock: Mutex<()>,
}

struct State {
    master_token_hash: String,
    /// Cancelled when the master token is rotated.
    master_revocation: CancellationToken,
    device_file: DeviceFile,
    last_saved_at: Millis,
    sign_in_codes: SignInCodes,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct DeviceFile {
    devices: Vec<DeviceRecord>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct DeviceRecord {
    id: String,
    name: String,
    #[serde(rename = "digest")]
    token_hash: String,
    created: Millis,
    last_used: Millis,
    subscription: Option<Subscription>,
    #[serde(skip)]
    push_error: Option<String>,
    #[serde(skip)]
    push_lock: Arc<tokio::sync::Mutex<()>>,
    #[serde(skip)]
    socket_count: usize,
    #[serde(skip)]
    revocation: CancellationToken,
}

/// The result of authenticating a valid token.
#[derive(Clone)]
pub struct Grant {
    /// The device id, or `None` for the CLI.
    pub device: Option<String>,
    /// Cancelled when the token is revoked.
    pub revocation: CancellationToken,
}

/// Lists a device as connected until it is dropped.
pub struct ConnectionGuard<'a> {
    devices: &'a Arc<Devices>,
    device: &'a str,
}

/// A device with a push subscription.
pub struct Subscriber {
    pub device: String,
    pub subscription: Subscription,
    pub revocation: CancellationToken,
    /// Held during a request to the push service, so that a slow service occupies only one thread.
    pub push_lock: Arc<tokio::sync::Mutex<()>>,
}

fn normalize_name(name: &str) -> Option<String> {
    Some(truncate_line(name, MAX_NAME_CHARACTERS)).filter(|name| !name.is_empty())
}

impl Devices {
    pub fn open(home: &StatePaths) -> Result<Self> {
        let (file, token_file) = (home.devices(), home.token());
        let mut token = String::from_utf8(read_if_present(&token_file)?.unwrap_or_default())?;
        if token.trim().is_empty() {
            token = generate_random_hex(TOKEN_BYTES);
            write_atomically(&token_file, token.as_bytes())?;
        }
        let state = State {
            master_token_hash: hash_secret(token.trim()),
            master_revocation: CancellationToken::new(),
            device_file: load_or_quarantine(&file)?,
            last_saved_at: 0,
            sign_in_codes: SignInCodes::default(),
        };
        Ok(Self { file, token_file, state: Mutex::new(state), save_lock: Mutex::default() })
    }

    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Applies `edit` in memory only if the result could be saved. Blocks on file I/O.
    fn update_and_save(&self, edit: impl Fn(&mut Vec<DeviceRecord>)) -> Result<(), ApiError> {
        let _save_guard = self.save_lock.lock().unwrap();
        let mut device_file = self.lock_state().device_file.clone();
        edit(&mut device_file.devices);
        save(&self.file, &device_file)?;
        // Connection counts may have changed during the write, so the copy is not kept.
        edit(&mut self.lock_state().device_file.devices);
        Ok(())
    }

    /// Blocks on file I/O.
    fn write_file(&self, _save_guard: &MutexGuard<'_, ()>) -> Result<()> {
        let device_file = self.lock_state().device_file.clone();
        save(&self.file, &device_file)
    }

    /// Applies `edit` to the record of `device`, if it exists, in memory only.
    fn update_record(&self, device: &str, edit: impl FnOnce(&mut DeviceRecord)) {
        if let Some(record) =
            self.lock_state().device_file.devices.iter_mut().find(|record| record.id == device)
        {
            edit(record);
        }
    }

    fn record_use(self: &Arc<Self>, device: &str) {
        let now = Time::now().millis();
        self.update_record(device, |record| record.last_used = now);
        let mut state = self.lock_state();
        if now.saturating_sub(state.last_saved_at) > LAST_USED_SAVE_INTERVAL_MS {
            state.last_saved_at = now;
            let devices = self.clone();
            tokio::task::spawn_blocking(move || {
                let save_guard = devices.save_lock.lock().unwrap();
                devices.write_file(&save_guard).unwrap_or_else(|error| tracing::warn!("{error:#}"));
            });
        }
    }

    pub fn authenticate(self: &Arc<Self>, token: &str) -> Option<Grant> {
        let token_hash = hash_secret(token);
        let state = self.lock_state();
        if token_hash == state.master_token_hash {
            return Some(Grant { device: None, revocation: state.master_revocation.clone() });
        }
        let record = state.device_file.devices.iter().find(|record| record.token_hash == token_hash)?;
        let device = record.id.clone();
        let revocation = record.revocation.clone();
        drop(state);
        self.record_use(&device);
        Some(Grant { device: Some(device), revocation })
    }

    pub fn register_connection<'a>(self: &'a Arc<Self>, device: &'a str) -> ConnectionGuard<'a> {
        self.update_record(device, |record| record.socket_count += 1);
        ConnectionGuard { devices: self, device }
    }

    /// Creates a code that signs one browser in. Revoking `requester` revokes the code too.
    pub fn create_sign_in_code(&self, lifetime: Duration, requester: Option<&Grant>) -> String {
        let mut state = self.lock_state();
        let revocation = requester.map_or(&state.master_revocation, |grant| &grant.revocation).clone();
        state.sign_in_codes.create(lifetime, revocation)
    }

    /// Exchanges a code for a token. A browser whose `existing_token` is valid keeps that token.
    pub fn sign_in(
        self: &Arc<Self>,
        request: &SignIn,
        existing_token: Option<&str>,
    ) -> Result<String, ApiError> {
        // Taken first, so that a code cannot be redeemed before a rotation and its device added after it.
        let save_guard = self.save_lock.lock().unwrap();
        self.lock_state().sign_in_codes.redeem(&request.code)?;
        if let Some(token) = existing_token
            && self.authenticate(token).is_some_and(|grant| grant.device.is_some())
        {
            return Ok(token.to_owned());
        }
        let token = generate_random_hex(TOKEN_BYTES);
        let now = Time::now().millis();
        let mut state = self.lock_state();
        if state.device_file.devices.len() >= MAX_DEVICES {
            return Err(AccessError::TooManyDevices { max: MAX_DEVICES }.into());
        }
        state.device_file.devices.push(DeviceRecord {
            id: generate_random_hex(4),
            name: request.name.as_deref().and_then(normalize_name).unwrap_or_else(|| "Browser".into()),
            token_hash: hash_secret(&token),
            created: now,
            last_used: now,
            ..DeviceRecord::default()
        });
        drop(state);
        // Sign-in must work on a full disk. The token is then valid until the server restarts.
        if let Err(error) = self.write_file(&save_guard) {
            tracing::warn!("{error:#}");
        }
        Ok(token)
    }

    pub fn list(&self, requester: &Grant) -> Vec<Device> {
        self.lock_state().device_file.devices.iter().map(|record| record.to_device(requester)).collect()
    }

    pub fn revoke(&self, query: &str, requester: &Grant) -> Result<Device, ApiError> {
        let score =
            |device: &Device| (device.id.clone(), MatchKind::classify(query, &device.id, &device.name));
        let device = resolve_by_id_or_name(query, "device", self.list(requester), score)?;
        self.revoke_matching(&self.save_lock.lock().unwrap(), |record| record.id == device.id)?;
        Ok(device)
    }

    /// Revokes the devices that match `predicate` immediately, even if the disk is full.
    fn revoke_matching(
        &self,
        save_guard: &MutexGuard<'_, ()>,
        predicate: impl Fn(&DeviceRecord) -> bool,
    ) -> Result<(), ApiError> {
        for record in self.lock_state().device_file.devices.extract_if(.., |record| predicate(record)) {
            record.revocation.cancel();
        }
        if self.write_file(save_guard).is_err() {
            // Deleting needs no free space, and may release some. At worst, a restart signs all devices out.
            let build_error_message =
                || format!("the revocation lasts only until a restart: cannot write {}", self.file.display());
            if self.file.exists() {
                std::fs::remove_file(&self.file).with_context(build_error_message)?;
            }
            self.lock_state().last_saved_at = 0;
            self.write_file(save_guard).unwrap_or_else(|error| tracing::warn!("{error:#}"));
        }
        Ok(())
    }

    /// Revokes every device, link and code, and replaces the CLI's token.
    pub fn rotate_token(&self) -> Result<(), ApiError> {
        let save_guard = self.save_lock.lock().unwrap();
        self.revoke_matching(&save_guard, |_| true)?;
        let token = generate_random_hex(TOKEN_BYTES);
        // On a full disk, only overwriting the file's existing block can succeed.
        let overwrite = || {
            let mut file = File::options().write(true).open(&self.token_file)?;
            file.write_all(token.as_bytes())?;
            file.set_len(token.len() as u64).and_then(|()| file.sync_data())
        };
        write_atomically(&self.token_file, token.as_bytes()).or_else(|error| overwrite().or(Err(error)))?;
        let mut state = self.lock_state();
        state.master_token_hash = hash_secret(&token);
        std::mem::take(&mut state.master_revocation).cancel();
        Ok(())
    }

    pub fn set_subscription(&self, device: &str, subscription: Option<Subscription>) -> Result<(), ApiError> {
        self.update_and_save(|records| {
            // A browser that lost its token signs in as a new device with the same subscription.
            for record in records.iter_mut().filter(|record| record.subscription == subscription) {
                record.subscription = None;
            }
            if let Some(record) = records.iter_mut().find(|record| record.id == device) {
                record.subscription = subscription.clone();
                record.push_error = None;
            }
        })
    }

    pub fn remove_subscription(&self, expired: &Subscription) -> Result<(), ApiError> {
        self.update_and_save(|records| {
            for record in records {
                record.subscription.take_if(|subscription| subscription == expired);
            }
        })
    }

    pub fn set_push_error(&self, device: &str, error_message: Option<String>) {
        self.update_record(device, |record| record.push_error = error_message);
    }

    pub fn list_subscribers(&self) -> Vec<Subscriber> {
        self.lock_state().device_file.devices.iter().filter_map(DeviceRecord::to_subscriber).collect()
    }
}

impl DeviceRecord {
    fn to_subscriber(&self) -> Option<Subscriber> {
        Some(Subscriber {
            device: self.id.clone(),
            subscription: self.subscription.clone()?,
            revocation: self.revocation.clone(),
            push_lock: self.push_lock.clone(),
        })
    }

    fn to_device(&self, requester: &Grant) -> Device {
        Device {
            id: self.id.clone(),
            name: self.name.clone(),
            created: self.created,
            last_used: self.last_used,
            connected: self.socket_count > 0,
            current: requester.device.as_ref() == Some(&self.id),
            push: self.subscription.is_some(),
            push_error: self.push_error.clone(),
        }
    }
}

impl Drop for ConnectionGuard<'_> {
    fn drop(&mut self) {
        self.devices.update_record(self.device, |record| record.socket_count -= 1);
        self.devices.record_use(self.device);
    }
}
