//! An asynchronous mutex for each key.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use tokio::sync::OwnedMutexGuard;

pub struct KeyedLock<K>(Mutex<HashMap<K, Arc<tokio::sync::Mutex<()>>>>);

impl<K> Default for KeyedLock<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash> KeyedLock<K> {
    /// Also deletes the mutexes that no task holds or waits for.
    pub async fn lock(&self, key: K) -> OwnedMutexGuard<()> {
        let mutex = {
            let mut mutexes = self.0.lock().unwrap();
            mutexes.retain(|_, mutex| Arc::strong_count(mutex) > 1);
            mutexes.entry(key).or_default().clone()
        };
        mutex.lock_owned().await
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_guard_excludes_only_its_key_and_leaves_no_entry_behind() {
        let locks = KeyedLock::default();
        let guard = locks.lock("a").await;
        assert!(locks.lock("b").now_or_never().is_some());
        assert!(locks.lock("a").now_or_never().is_none());

        drop(guard);
        assert!(locks.lock("a").now_or_never().is_some());
        assert_eq!(Vec::from_iter(locks.0.lock().unwrap().keys().copied()), ["a"]);
    }
}
