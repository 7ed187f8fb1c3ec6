//! Detects the end of the macOS login session. A process that outlives it loses the keychain, DNS and
//! TLS, and only that process can detect this.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::sync::Notify;

/// What `launchctl managername` prints after a logout.
const LOGGED_OUT_ERROR: &str = "Could not get manager name";
const MIN_CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// Returns once a logout is detected. Checks only on `client_connected`, since a new login starts a new
/// server or browser.
pub async fn wait_for_logout(launchctl: Option<PathBuf>, client_connected: &Notify) {
    let Some(launchctl) = launchctl else { return std::future::pending().await };
    loop {
        client_connected.notified().await;
        let mut command = Command::new(&launchctl);
        command.arg("managername").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        // The child is not awaited here, because `Pty::reap` collects all children.
        let mut error_output = String::new();
        if let Ok(Some(mut stderr)) = command.spawn().map(|mut child| child.stderr.take()) {
            stderr.read_to_string(&mut error_output).await.ok();
        }
        if error_output.contains(LOGGED_OUT_ERROR) {
            return;
        }
        tokio::time::sleep(MIN_CHECK_INTERVAL).await;
    }
}
