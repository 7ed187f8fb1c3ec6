//! Choosing and trusting a set-up script on the command line.

use std::io::IsTerminal;

use anyhow::{Context, Result, bail, ensure};

use crate::cli::arguments::SetupOptions;
use crate::cli::client::{Client, build_session_path};
use crate::cli::print;
use crate::model::{ApiError, ErrorCode, Session, Setup, SetupChoice, SetupRequest};
use crate::text::escape_controls;

impl From<SetupOptions> for SetupRequest {
    fn from(options: SetupOptions) -> Self {
        let setup = match options.trust_setup {
            Some(digest) => Some(SetupChoice::Trust { digest }),
            None if options.setup => Some(SetupChoice::Run),
            None if options.no_setup => Some(SetupChoice::Skip),
            None => None,
        };
        Self { setup }
    }
}

pub fn is_untrusted_setup_error(error: &anyhow::Error) -> bool {
    error.downcast_ref::<ApiError>().is_some_and(|api_error| api_error.code == ErrorCode::SetupUntrusted)
}

/// Shows the script that `route` returns and asks whether to trust it. Without a terminal it fails with the digest.
pub fn ask_for_trust(client: &Client, route: &str, error: &anyhow::Error) -> Result<SetupChoice> {
    let setup: Option<Setup> = client.get(route)?;
    let Setup { script, files, digest, .. } =
        setup.context("the set-up script no longer exists; try again")?;
    let files: String =
        files.iter().map(|file| format!("\n--- {}\n{}\n", file.path, file.text.trim_end())).collect();
    let review_text = format!("{error}:\n\n{}\n{files}", script.trim_end());
    if !std::io::stdin().is_terminal() {
        bail!("{review_text}\nAdd `--trust-setup {digest}` to run it, or `--no-setup` to start without it");
    }
    ensure!(
        print::confirm(&format!("{}\nTrust and run it?", escape_controls(&review_text)))?,
        "nothing was started; `--no-setup` starts without the script"
    );
    Ok(SetupChoice::Trust { digest })
}

/// Resumes session `id`. If its set-up script is untrusted, asks the user to trust it and sends the request again.
pub fn resume_with_trust_prompt(client: &Client, id: &str, request: SetupRequest) -> Result<Session> {
    let route = build_session_path(id, "/resume");
    match client.post(&route, &request) {
        Err(error) if is_untrusted_setup_error(&error) => {
            let choice = ask_for_trust(client, &build_session_path(id, "/setup"), &error)?;
            client.post(&route, &SetupRequest { setup: Some(choice) })
        }
        result => result,
    }
}
