//! How files of the state directory are written and read. Writes are synced to disk.

use std::fs::{self, DirBuilder};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of every stored format: records, the grid's order, event logs and saved screens.
const FORMAT_VERSION: u32 = 1;

pub fn create_private_directory(path: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.with_context(|| format!("cannot create {}", path.display()))
}

/// Replaces `path`, so that readers see the old content or the new, also after a crash. The file has mode 0600.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let replace = || -> std::io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().expect("a file path has a parent"))?;
        file.write_all(content)?;
        file.as_file().sync_data()?;
        file.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// The content of a file, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Reads a user-edited JSON file, which may start with a byte order mark.
pub fn read_json_with_bom<T: DeserializeOwned>(path: &Path) -> Result<T> {
    Ok(serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?)
}

#[derive(Debug, thiserror::Error)]
#[error("a newer agentgrid wrote it (format {0}); upgrade to open it")]
pub struct NewerFormat(u32);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// One line of JSON that carries the format version.
pub fn encode_versioned(content: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(&Versioned { version: FORMAT_VERSION, content })?;
    line.push(b'\n');
    Ok(line)
}

pub fn decode_versioned<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    let Versioned::<serde_json::Value> { version, content } = serde_json::from_slice(json)?;
    ensure!(version <= FORMAT_VERSION, NewerFormat(version));
    Ok(serde_json::from_value(content)?)
}

pub fn save(path: &Path, content: &impl Serialize) -> Result<()> {
    write_atomically(path, &encode_versioned(content)?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let decoded = read_if_present(path)?.map(|json| decode_versioned(&json)).transpose();
    decoded.with_context(|| format!("cannot open {}", path.display()))
}

/// Returns the default if `path` is missing or corrupt. A corrupt file is renamed and kept.
pub fn load_or_quarantine<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    match load(path) {
        Err(error) if error.is::<serde_json::Error>() => {
            let quarantine_path =
                path.with_extension(format!("damaged-{}.json", jiff::Timestamp::now().as_millisecond()));
            fs::rename(path, &quarantine_path)
                .with_context(|| format!("cannot rename {}", path.display()))?;
            tracing::warn!("{error:#}. It is kept as {}", quarantine_path.display());
            Ok(T::default())
        }
        loaded => loaded.map(Option::unwrap_or_default),
    }
}
