//! The files that agentgrid copied into a worktree from the user's checkout. They are not the session's work.

use std::collections::{BTreeMap, HashSet};
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use git2::{ObjectFormat, ObjectType, Oid};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

use super::trees::TreeEntry;
use super::{Checkout, RawPath, as_path, parse_oid};
use crate::store;

/// In the worktree's git directory, with which it is archived, restored and purged.
const MANIFEST_FILE: &str = "agentgrid-local-files.json";
const ESCAPED_BYTES: &AsciiSet = &CONTROLS.add(b'%');

/// Paths are percent-encoded, since they need not be UTF-8.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LocalFiles {
    /// From `.worktreeinclude`, and agents' local instructions. They stay local even if the session edits them.
    /// Each has the blob id of its original content.
    copied: BTreeMap<String, String>,
    /// The uncommitted changes that a job started from. One becomes the job's work when the job edits it.
    inherited: BTreeMap<String, InheritedFile>,
}

#[derive(Debug, Serialize, Deserialize)]
struct InheritedFile {
    /// The id that the path had in the commit that the job started from, if it was tracked.
    head_id: Option<String>,
    /// `None` for an inherited deletion.
    content: Option<Fingerprint>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Fingerprint {
    /// The blob id of a file or link, or the commit of a submodule.
    digest: String,
    is_executable: bool,
    size: u64,
    modified: (i64, i64),
}

impl LocalFiles {
    pub fn load(checkout: &Checkout) -> Result<Self> {
        Ok(store::load(&checkout.git_dir.join(MANIFEST_FILE))?.unwrap_or_default())
    }

    pub fn save(&self, checkout: &Checkout) -> Result<()> {
        if self.copied.is_empty() && self.inherited.is_empty() {
            return Ok(());
        }
        store::save(&checkout.git_dir.join(MANIFEST_FILE), self)
    }

    pub fn add_copied(&mut self, checkout: &Checkout, format: ObjectFormat, path: &[u8]) -> Result<()> {
        let file = checkout.path.join(as_path(path));
        self.copied.insert(encode_path(path), compute_digest(&file, &file.symlink_metadata()?, format)?);
        Ok(())
    }

    /// Records the present content of `path` in `checkout` as inherited.
    pub fn add_inherited(
        &mut self,
        checkout: &Checkout,
        format: ObjectFormat,
        path: &[u8],
        head_entry: Option<TreeEntry>,
    ) -> Result<()> {
        let file = checkout.path.join(as_path(path));
        let content = match read_metadata(&file) {
            Some(metadata) => Some(Fingerprint {
                digest: compute_digest(&file, &metadata, format)?,
                is_executable: is_executable(&metadata),
                size: metadata.len(),
                modified: (metadata.mtime(), metadata.mtime_nsec()),
            }),
            None => None,
        };
        self.inherited.insert(
            encode_path(path),
            InheritedFile { head_id: head_entry.map(|entry| entry.id.to_string()), content },
        );
        Ok(())
    }

    pub fn is_copied(&self, path: &[u8]) -> bool {
        !self.copied.is_empty() && self.copied.contains_key(&encode_path(path))
    }

    pub fn is_inherited(&self, path: &[u8]) -> bool {
        !self.inherited.is_empty() && self.inherited.contains_key(&encode_path(path))
    }

    /// Whether `path` was inherited and is still as it was then.
    pub fn is_unmodified_inherited(&self, checkout: &Checkout, path: &[u8]) -> bool {
        self.is_inherited(path)
            && self.inherited[&encode_path(path)].is_unmodified(&checkout.path.join(as_path(path)))
    }

    pub fn list_inherited(&self) -> impl Iterator<Item = RawPath> {
        self.inherited.keys().map(|key| decode_path(key))
    }

    /// Whether `head_entry`, the committed version of the inherited `path`, is still the one that the job started from.
    pub fn has_initial_head_entry(&self, path: &[u8], head_entry: Option<TreeEntry>) -> bool {
        let head_id = head_entry.map(|entry| entry.id.to_string());
        self.inherited.get(&encode_path(path)).is_some_and(|inherited| inherited.head_id == head_id)
    }

    pub fn list_inherited_blobs(&self) -> impl Iterator<Item = (RawPath, Oid)> {
        self.inherited.iter().filter_map(|(key, inherited)| {
            Some((decode_path(key), parse_oid(&inherited.content.as_ref()?.digest).ok()?))
        })
    }

    /// Whether a committed version of `path` would be the user's and not the session's work.
    pub fn is_private_path(&self, checkout: &Checkout, path: &[u8]) -> bool {
        let Some(inherited) = self.inherited.get(&encode_path(path)) else { return self.is_copied(path) };
        let file = checkout.path.join(as_path(path));
        let is_deleted_again = inherited.head_id.is_none() && read_metadata(&file).is_none();
        self.is_copied(path) || is_deleted_again || inherited.is_unmodified(&file)
    }

    /// Returns the blob ids of the files that were untracked in the user's checkout, which identify a renamed copy.
    pub fn list_private_blobs(&self) -> HashSet<Oid> {
        let untracked = self.inherited.values().filter(|inherited| inherited.head_id.is_none());
        let digests = untracked.filter_map(|inherited| Some(&inherited.content.as_ref()?.digest));
        let is_empty_blob =
            |id: &Oid| Oid::hash_object_ext(ObjectType::Blob, b"", id.object_format()).ok() == Some(*id);
        digests
            .chain(self.copied.values())
            .filter_map(|digest| parse_oid(digest).ok())
            .filter(|id| !is_empty_blob(id))
            .collect()
    }
}

impl InheritedFile {
    fn is_unmodified(&self, file: &Path) -> bool {
        let (fingerprint, metadata) = match (&self.content, read_metadata(file)) {
            (Some(fingerprint), Some(metadata)) => (fingerprint, metadata),
            (fingerprint, metadata) => return fingerprint.is_none() && metadata.is_none(),
        };
        if metadata.is_file() {
            // A key does not become the job's work by `chmod`.
            let has_new_mode =
                self.head_id.is_some() && is_executable(&metadata) != fingerprint.is_executable;
            if has_new_mode || metadata.len() != fingerprint.size {
                return false;
            }
            if (metadata.mtime(), metadata.mtime_nsec()) == fingerprint.modified {
                return true;
            }
        }
        let Ok(id) = parse_oid(&fingerprint.digest) else { return false };
        compute_digest(file, &metadata, id.object_format()).is_ok_and(|digest| digest == fingerprint.digest)
    }
}

/// Returns `None` for an ordinary directory too, which git does not track.
fn read_metadata(file: &Path) -> Option<Metadata> {
    file.symlink_metadata().ok().filter(|metadata| !metadata.is_dir() || file.join(".git").exists())
}

fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

fn compute_digest(file: &Path, metadata: &Metadata, format: ObjectFormat) -> Result<String> {
    let id = if metadata.is_symlink() {
        Oid::hash_object_ext(ObjectType::Blob, file.read_link()?.as_os_str().as_bytes(), format)?
    } else if metadata.is_dir() {
        git2::Repository::open(file)?.refname_to_id("HEAD")?
    } else {
        Oid::hash_file_ext(ObjectType::Blob, file, format)?
    };
    Ok(id.to_string())
}

fn encode_path(path: &[u8]) -> String {
    percent_encode(path, ESCAPED_BYTES).to_string()
}

fn decode_path(key: &str) -> RawPath {
    percent_decode_str(key).collect()
}
