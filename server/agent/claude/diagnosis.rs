//! Which signals an installed Claude Code sends, given its version and settings.

use serde_json::Value;

use super::settings::get_config_directory;
use crate::agent::diagnosis::{Installation, Limitation, SignalSupport};
use crate::store::read_json_with_bom;

/// The oldest version that is known to send OSC 7501.
const MIN_OSC_7501_VERSION: [u32; 3] = [2, 1, 295];
const DISABLE_TITLE_VARIABLE: &str = "CLAUDE_CODE_DISABLE_TERMINAL_TITLE";

pub fn diagnose(installation: &Installation) -> SignalSupport {
    let environment = installation.environment;
    let settings: Value =
        read_json_with_bom(&get_config_directory(environment).join("settings.json")).unwrap_or_default();
    let has_hooks = settings["disableAllHooks"] != true;
    let is_title_disabled = environment.get(DISABLE_TITLE_VARIABLE).is_some()
        || !settings["env"][DISABLE_TITLE_VARIABLE].is_null();
    let supports_osc_7501 = installation.has_min_version(MIN_OSC_7501_VERSION);
    let limitation = if !has_hooks {
        let hint = "Without hooks, requests have no detail. Take disableAllHooks out of its settings.json.";
        Some(Limitation::Setting { hint })
    } else if is_title_disabled {
        let hint = "Unset CLAUDE_CODE_DISABLE_TERMINAL_TITLE, which also turns OSC 7501 off.";
        Some(Limitation::Setting { hint })
    } else if !supports_osc_7501 {
        Some(Limitation::OldVersion)
    } else {
        None
    };
    SignalSupport {
        has_osc_7501: supports_osc_7501 && !is_title_disabled,
        has_hooks,
        // Only hooks locate the registry and the transcript.
        other_signals: if has_hooks { &["session registry", "transcript", "screen"] } else { &["screen"] },
        limitation,
    }
}
