//! The environment that sessions, git and tmux get: the user's, without the variables of the server's parent processes.

pub mod detached;
mod login_shell;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::sync::SetOnce;
use tokio::time::Instant;

use self::login_shell::Variables;

/// Names of variables to remove. A trailing `*` matches any suffix.
type NamePatterns = &'static [&'static str];

const AGENTGRID_VARIABLES: NamePatterns = &["AGENTGRID_*", "_", "OLDPWD", "PWD", "SHLVL"];
#[rustfmt::skip]
const TERMINAL_VARIABLES: NamePatterns = &[
    "TERM_PROGRAM*", "TERM_SESSION_ID", "TERMINAL_EMULATOR", "TERMINFO", "TERMCAP", "COLUMNS", "LINES", "COLORFGBG",
    "TMUX", "TMUX_PANE", "STY", "WINDOW", "WINDOWID", "ZELLIJ*", "SSH_TTY", "GPG_TTY", "VTE_VERSION", "WT_SESSION",
    "KITTY_*", "ITERM_*", "LC_TERMINAL*", "WEZTERM_*", "GHOSTTY_*", "ALACRITTY_*", "KONSOLE_*", "GNOME_TERMINAL_*",
];
/// These would point a session's git at another checkout.
const GIT_HOOK_VARIABLES: NamePatterns =
    &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];
#[rustfmt::skip]
const CARGO_VARIABLES: ParentVariables = ParentVariables {
    exclusive: &[],
    marker: "CARGO_MANIFEST_DIR",
    shared: &[
        "CARGO", "CARGO_MANIFEST_*", "CARGO_PKG_*", "CARGO_BIN_*", "CARGO_CRATE_NAME", "CARGO_PRIMARY_PACKAGE",
        "OUT_DIR", "RUSTUP_TOOLCHAIN*", "RUST_RECURSION_COUNT", "TS_RS_*",
    ],
};
/// Outside macOS, cargo sets each of these to the first path that exists, unless the user has set it.
#[rustfmt::skip]
const PROBED_BY_CARGO: [(&str, &[&str]); 2] = [
    ("SSL_CERT_FILE", &[
        "/usr/lib/ssl/cert.pem", "/usr/lib/ssl/certs/ca-certificates.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem",
    ]),
    ("SSL_CERT_DIR", &["/usr/lib/ssl/certs", "/etc/pki/tls/certs", "/etc/ssl/certs"]),
];
const LIBRARY_PATH: &str =
    if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
const UTF8_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

/// The time from startup for which a launch waits for the login shell. A later result is still applied.
const PROFILE_TIMEOUT: Duration = Duration::from_secs(10);

/// The variables that a program which may have started this process sets for its children.
#[derive(Clone, Copy)]
pub struct ParentVariables {
    /// Set only by that program, and always removed.
    pub exclusive: NamePatterns,
    /// The variable whose presence shows that the program is an ancestor of this process.
    pub marker: &'static str,
    /// Variables that a user may set too, which are removed only if `marker` is set.
    pub shared: NamePatterns,
}

#[derive(Clone)]
pub struct Environment(Arc<EnvironmentState>);

struct EnvironmentState {
    /// Used until `loaded` is set.
    provisional: Variables,
    loaded: SetOnce<Variables>,
    /// When `wait_until_loaded` stops waiting for the login shell.
    deadline: Instant,
}

impl Environment {
    /// Started from a terminal, this process has the user's variables. Started by a service manager,
    /// a desktop or `ssh`, it asks the login shell for them in the background.
    /// The variables of `agents` are removed.
    pub fn load_for_user(agents: Vec<ParentVariables>) -> Self {
        let inherited = sanitize_environment(std::env::vars_os().collect(), &agents);
        let is_from_terminal = std::env::var_os("TERM").is_some();
        let state = Arc::new(EnvironmentState {
            provisional: login_shell::with_fallback_path(inherited.clone()),
            loaded: SetOnce::new_with(is_from_terminal.then(|| inherited.clone())),
            deadline: Instant::now() + PROFILE_TIMEOUT,
        });
        let environment = Self(state.clone());
        if !is_from_terminal {
            tokio::spawn(async move {
                let login_variables = login_shell::load_variables(&inherited)
                    .await
                    .map(|variables| sanitize_environment(variables, &agents));
                let login_variables = login_variables.inspect_err(|error| tracing::warn!("{error:#}"));
                state.loaded.set(login_variables.unwrap_or_else(|_| state.provisional.clone())).ok();
            });
        }
        environment
    }

    /// Waits for the profile, whose PATH and keys an agent must not start without.
    pub async fn wait_until_loaded(&self) {
        tokio::time::timeout_at(self.0.deadline, self.0.loaded.wait()).await.ok();
    }

    fn get_current_variables(&self) -> &Variables {
        self.0.loaded.get().unwrap_or(&self.0.provisional)
    }

    pub fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.get_current_variables().iter()
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.get_current_variables()
            .get(OsStr::new(name))
            .map(OsString::as_os_str)
            .filter(|value| !value.is_empty())
    }

    /// Returns the path of the executable `program`, searching PATH. A relative path is resolved against `cwd`.
    pub fn find(&self, program: &str, cwd: &Path) -> Result<PathBuf> {
        let path = self.get("PATH").unwrap_or_default();
        which::which_in(self.expand(program), Some(path), cwd).map_err(|_| match program.contains('/') {
            true => anyhow!("`{program}` is not an executable file"),
            false => anyhow!("`{program}` was not found in PATH ({})", path.display()),
        })
    }

    /// Builds a command for `program` that has only these variables, and no standard input.
    pub fn build_command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables()).stdin(Stdio::null());
        command
    }

    /// Resolves a leading `~`, as a shell would.
    pub fn expand(&self, path: &str) -> PathBuf {
        match (Path::new(path).strip_prefix("~"), self.get("HOME")) {
            (Ok(rest), Some(home)) => Path::new(home).join(rest),
            _ => path.into(),
        }
    }
}

fn sanitize_environment(mut variables: Variables, agents: &[ParentVariables]) -> Variables {
    if variables.contains_key(OsStr::new(CARGO_VARIABLES.marker)) {
        drop_cargo_libraries(&mut variables);
        drop_cargo_certificates(&mut variables);
    }
    let mut removed_patterns = [AGENTGRID_VARIABLES, TERMINAL_VARIABLES, GIT_HOOK_VARIABLES].concat();
    for parent in agents.iter().chain([&CARGO_VARIABLES]) {
        removed_patterns.extend(parent.exclusive);
        if variables.contains_key(OsStr::new(parent.marker)) {
            removed_patterns.extend(parent.shared);
        }
    }
    variables.retain(|name, _| {
        !removed_patterns.iter().any(|pattern| matches_pattern(pattern, &name.to_string_lossy()))
    });
    variables.insert("TERM".into(), "xterm-256color".into());
    variables.insert("COLORTERM".into(), "truecolor".into());
    require_utf8(&mut variables);
    variables
}

fn matches_pattern(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
}

/// `cargo run` puts its build and toolchain directories in front of the user's own.
fn drop_cargo_libraries(variables: &mut Variables) {
    let Some(library_path) = variables.remove(OsStr::new(LIBRARY_PATH)) else { return };
    let get_grandparent = |path: PathBuf| path.ancestors().nth(2).map(Path::to_owned);
    let target = std::env::current_exe().ok().and_then(get_grandparent);
    let toolchain = variables
        .get(OsStr::new("CARGO"))
        .map(PathBuf::from)
        .and_then(get_grandparent)
        .map(|root| root.join("lib"));
    let is_added_by_cargo = |directory: &PathBuf| {
        [&target, &toolchain].into_iter().flatten().any(|root| directory.starts_with(root))
    };
    let user_path = std::env::join_paths(std::env::split_paths(&library_path).skip_while(is_added_by_cargo));
    variables.extend(
        user_path
            .ok()
            .filter(|user_path| !user_path.is_empty())
            .map(|user_path| (LIBRARY_PATH.into(), user_path)),
    );
}

/// Removes the certificate paths that cargo set, which would override the root certificates that programs
/// bundle.
fn drop_cargo_certificates(variables: &mut Variables) {
    for (name, candidates) in PROBED_BY_CARGO.into_iter().filter(|_| !cfg!(target_os = "macos")) {
        let probed = candidates.iter().map(OsStr::new).find(|candidate| Path::new(candidate).exists());
        if variables.get(OsStr::new(name)).map(OsString::as_os_str) == probed {
            variables.remove(OsStr::new(name));
        }
    }
}

fn require_utf8(variables: &mut Variables) {
    let is_set = |name: &&str| variables.get(OsStr::new(name)).is_some_and(|value| !value.is_empty());
    let locale_variable = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find(is_set).unwrap_or("LANG");
    let locale = variables.entry(locale_variable.into()).or_default();
    if !locale.to_string_lossy().to_lowercase().replace('-', "").contains("utf8") {
        *locale = UTF8_LOCALE.into();
    }
}
