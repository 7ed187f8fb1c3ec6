//! The Unix socket on which a keeper listens.

use std::io;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::path::PathBuf;

use tempfile::TempDir;
use tokio::net::UnixStream;

use crate::paths::SessionDirectory;

const SOCKET_NAME: &str = "keeper.sock";

pub fn listen(directory: &SessionDirectory) -> io::Result<tokio::net::UnixListener> {
    remove(directory);
    let (path, _symlink_directory) = get_short_path(directory)?;
    let listener = UnixListener::bind(path)?;
    listener.set_nonblocking(true)?;
    tokio::net::UnixListener::from_std(listener)
}

pub async fn connect(directory: &SessionDirectory) -> io::Result<UnixStream> {
    let (path, _symlink_directory) = get_short_path(directory)?;
    UnixStream::connect(path).await
}

pub fn remove(directory: &SessionDirectory) {
    std::fs::remove_file(directory.0.join(SOCKET_NAME)).ok();
}

/// A socket path is limited to about 100 bytes, so a longer one goes through a temporary symlink.
fn get_short_path(directory: &SessionDirectory) -> io::Result<(PathBuf, Option<TempDir>)> {
    let path = directory.0.join(SOCKET_NAME);
    if SocketAddr::from_pathname(&path).is_ok() {
        return Ok((path, None));
    }
    let symlink_directory = tempfile::tempdir_in("/tmp")?;
    let link = symlink_directory.path().join("session");
    std::os::unix::fs::symlink(&directory.0, &link)?;
    Ok((link.join(SOCKET_NAME), Some(symlink_directory)))
}
