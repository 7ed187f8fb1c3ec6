//! Which signals an installed Codex sends, given its version and features.

use anyhow::{Result, ensure};

use crate::agent::diagnosis::{Installation, Limitation, SignalSupport};

/// The oldest version that is known to send OSC 7501.
const MIN_OSC_7501_VERSION: [u32; 3] = [0, 177, 4];

pub async fn diagnose(installation: &Installation<'_>) -> Result<SignalSupport> {
    let help = installation.run(&["--help"]).await?;
    ensure!(help.contains("--no-daemon"), "it is too old to take --no-daemon");
    let features = installation.run(&["features", "list"]).await?;
    let has_hooks = features.lines().any(|line| line.starts_with("hooks ") && line.ends_with("true"));
    let has_osc_7501 = installation.has_min_version(MIN_OSC_7501_VERSION);
    let limitation = if !has_hooks {
        let hint = "Without hooks, requests have no detail. Run `codex features enable hooks`.";
        Some(Limitation::Setting { hint })
    } else if !has_osc_7501 {
        Some(Limitation::OldVersion)
    } else {
        None
    };
    Ok(SignalSupport {
        has_osc_7501,
        has_hooks,
        // Only hooks locate the rollout.
        other_signals: if has_hooks { &["rollout", "title", "screen"] } else { &["title", "screen"] },
        limitation,
    })
}
