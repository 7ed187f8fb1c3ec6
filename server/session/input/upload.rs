//! Files that the user pastes or drops on a tile.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Context;
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use tokio::io::AsyncWriteExt;

use crate::fs_util;
use crate::limits::{MAX_SESSION_UPLOADS_BYTES, MAX_UPLOAD_BYTES};
use crate::model::{ApiError, InputError, Upload};
use crate::paths::SessionDirectory;
use crate::store::create_private_directory;
use crate::text::slugify;
use crate::threads::run_blocking;

/// With four bytes per character, a stem and an extension fit in the 255 bytes of a file name.
const MAX_STEM_CHARACTERS: usize = 48;
const MAX_EXTENSION_CHARACTERS: usize = 12;

/// Stores `content` outside the worktree, under a version of `file_name` that needs no quoting in a shell.
pub async fn save_upload<E: std::error::Error + Send + Sync + 'static>(
    session_directory: &SessionDirectory,
    file_name: &str,
    declared_bytes: u64,
    mut content: impl Stream<Item = Result<Bytes, E>> + Unpin,
) -> Result<Upload, ApiError> {
    check_upload_size(declared_bytes)?;
    let uploads_directory = session_directory.uploads();
    let measured_directory = uploads_directory.clone();
    let used_bytes = run_blocking(move || Ok(fs_util::measure_size(&measured_directory))).await?;
    let available_bytes = (MAX_SESSION_UPLOADS_BYTES as u64).saturating_sub(used_bytes);

    create_private_directory(&uploads_directory)?;
    // This directory is deleted on drop, so a failed upload leaves nothing.
    let mut file_directory = tempfile::Builder::new()
        .prefix("")
        .tempdir_in(&uploads_directory)
        .context("cannot store the upload")?;
    let path = file_directory.path().join(sanitize_file_name(Path::new(file_name)));
    let mut file = tokio::fs::File::create(&path).await.context("cannot store the upload")?;
    let mut received_bytes = 0;
    while let Some(chunk) = content.next().await {
        let chunk = chunk.context("the upload was interrupted")?;
        received_bytes += chunk.len() as u64;
        check_upload_size(received_bytes)?;
        if received_bytes > available_bytes {
            return Err(InputError::UploadQuotaExceeded {
                max_gibibytes: MAX_SESSION_UPLOADS_BYTES >> 30,
                directory: uploads_directory.display().to_string(),
            }
            .into());
        }
        file.write_all(&chunk).await.context("cannot store the upload")?;
    }
    file.flush().await.context("cannot store the upload")?;
    file_directory.disable_cleanup(true);
    Ok(Upload { path: path.display().to_string() })
}

fn check_upload_size(byte_count: u64) -> Result<(), ApiError> {
    if byte_count > MAX_UPLOAD_BYTES as u64 {
        return Err(InputError::UploadTooLarge { max_mebibytes: MAX_UPLOAD_BYTES >> 20 }.into());
    }
    Ok(())
}

fn sanitize_file_name(file_name: &Path) -> PathBuf {
    let slugify_part = |part: Option<&OsStr>, max_characters| {
        slugify(&part.unwrap_or_default().to_string_lossy(), max_characters)
    };
    let stem = slugify_part(file_name.file_stem(), MAX_STEM_CHARACTERS);
    let extension = slugify_part(file_name.extension(), MAX_EXTENSION_CHARACTERS);
    Path::new(if stem.is_empty() { "file" } else { &stem }).with_extension(extension)
}
