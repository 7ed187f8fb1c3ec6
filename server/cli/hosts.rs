//! `hosts`, and what `--host` means for a new session.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::arguments::NewArgs;
use super::client::{Client, build_session_path};
use super::print;
use crate::model::{HostStatus, Session};
use crate::text::encode_url_component;

/// Retries each disconnected host once, so that the listed status is current.
pub fn print_hosts(client: &Client, as_json: bool) -> Result<()> {
    let hosts: Vec<HostStatus> = client.get("/hosts")?;
    let connect =
        |host: &HostStatus| client.post(&format!("/hosts/{}/connect", encode_url_component(&host.name)), &());
    let hosts = std::thread::scope(|scope| {
        let attempts: Vec<_> = hosts.iter().map(|host| scope.spawn(|| connect(host))).collect();
        attempts
            .into_iter()
            .map(|attempt| attempt.join().expect("the request does not panic"))
            .collect::<Result<Vec<_>>>()
    })?;
    let format_row = |host: &HostStatus| {
        let state = host
            .connection_error
            .as_ref()
            .map_or("connected".to_owned(), |connection_error| format!("unreachable: {connection_error}"));
        [host.name.clone(), state]
    };
    print::print_result(as_json, &hosts, |hosts| match &hosts[..] {
        [] => "The config has no [hosts.NAME] entry".to_owned(),
        hosts => print::format_columns(&hosts.iter().map(format_row).collect::<Vec<_>>()),
    })
}

/// Returns a client for the machine on which the session that `session_args` describes will run.
pub fn create_client_for_session(client: &Client, session_args: &NewArgs) -> Result<Client> {
    let host = match &session_args.in_session_id {
        Some(id) => client.get::<Session>(&build_session_path(id, ""))?.host,
        None => session_args.host.clone(),
    };
    Ok(Client { host, ..client.clone() })
}

/// Maps a path in the local home directory, which the shell has expanded, to `~` on the host.
pub fn to_remote_path(raw_path: &Path) -> Result<PathBuf> {
    if raw_path.starts_with("~") {
        return Ok(raw_path.to_owned());
    }
    let directory = std::path::absolute(raw_path)?;
    if let Some(home) = std::env::home_dir()
        && let Ok(relative_path) = directory.strip_prefix(home)
    {
        return Ok(Path::new("~").join(relative_path));
    }
    Ok(directory)
}
