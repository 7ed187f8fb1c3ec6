//! `serve` and `open`.

pub mod bridge;
pub mod server_log;
pub mod service;

use std::io::{ErrorKind, Write};
use std::net::SocketAddr;

use anyhow::{Result, anyhow, ensure};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpListener;

use super::arguments::ServeArgs;
use super::client::Client;
use super::{lock, print};
use crate::api::{self, Server};
use crate::config::ConfigHandle;
use crate::model::SignInLink;
use crate::paths::StatePaths;
use crate::session::check_state_format;
use crate::store::write_atomically;
use crate::threads::Runtimes;

/// Each terminal view uses one descriptor, and the default limit can be as low as 256.
const MIN_DESCRIPTOR_LIMIT: u64 = 10_240;

pub async fn serve(paths: StatePaths, options: ServeArgs) -> Result<()> {
    check_state_format(&paths)?;
    run_server(paths.clone(), options).await.inspect_err(|error| server_log::log_fatal_error(&paths, error))
}

async fn run_server(paths: StatePaths, options: ServeArgs) -> Result<()> {
    ensure!(
        options.bind.is_loopback() || options.allow_plain_http,
        "{} is not a loopback address, so the token and all output would cross the network unencrypted; use an SSH \
         tunnel, or add --allow-plain-http",
        options.bind
    );
    server_log::init_logging(&paths)?;
    paths.create()?;
    let Some(mut lock) = lock::acquire_server_lock(&paths).await? else {
        println!("agentgrid is already running for {}.", paths.root.display());
        let as_json = false;
        return open_grid(&paths, options.no_open, as_json);
    };
    let config = ConfigHandle::new(paths.config.clone());
    config.load().await?;
    raise_descriptor_limit();
    let listener = bind_listener(SocketAddr::new(options.bind, options.port)).await?;
    let address = listener.local_addr()?;
    let runtimes = Runtimes::start()?;
    let startup = Server::start(paths.clone(), config, options.tmux, address, runtimes.clone());
    let server = runtimes.run_on_control(startup).await??;
    lock.write_all(format!("{}\n", api::format_origin(address)).as_bytes())?;

    println!("agentgrid is running. This link signs one browser in:\n\n  {}\n", server.create_sign_in_link());
    println!("Ctrl-C stops the server; the agents keep running.");
    if !options.no_open {
        open_browser(&paths, &server.create_sign_in_link());
    }
    Ok(server.serve(listener).await?)
}

pub fn open_grid(paths: &StatePaths, no_open: bool, as_json: bool) -> Result<()> {
    let client = Client::connect(paths)?;
    let create_link = || client.post::<SignInLink>("/sign-in-links", &());
    print::print_result(as_json, &create_link()?, |link| {
        format!("This link signs one browser in:\n\n  {}\n", link.url)
    })?;
    if !no_open {
        open_browser(paths, &create_link()?.url);
    }
    Ok(())
}

async fn bind_listener(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("port {} is in use by another program; choose another with --port", address.port())
        }
        _ => anyhow!("cannot listen on {address}: {error}"),
    })
}

fn raise_descriptor_limit() {
    let limit = getrlimit(Resource::Nofile);
    let target = limit.maximum.unwrap_or(u64::MAX).min(MIN_DESCRIPTOR_LIMIT);
    if limit.current.is_some_and(|current| current < target) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(target), ..limit }).ok();
    }
}

/// Passes `link` through an owner-only file, since other users can read a command line.
fn open_browser(paths: &StatePaths, link: &str) {
    let redirect_path = paths.sign_in_page();
    let page = format!(
        r#"<!doctype html><meta http-equiv="refresh" content="0;url={link}"><a href="{link}">agentgrid</a>"#
    );
    if write_atomically(&redirect_path, page.as_bytes()).is_err()
        || open::that_detached(&redirect_path).is_err()
    {
        eprintln!("No browser could be started, so open the link yourself.");
    }
}
