//! git, tmux and the agents: their versions, and which signals each agent's state will come from.

use futures_util::future::join_all;

use super::finding::Finding;
use crate::agent::diagnosis::{Installation, Limitation, run_for_output};
use crate::agent::{Agent, SHELL};
use crate::environment::Environment;
use crate::paths::StatePaths;
use crate::text::{parse_version, truncate_line};
use crate::tmux::Tmux;

/// The first version with `merge-tree --write-tree`.
const MIN_GIT_VERSION: [u32; 2] = [2, 38];
const MAX_VERSION_CHARACTERS: usize = 80;

pub async fn check_programs(paths: &StatePaths, agents: &[Agent], environment: &Environment) -> Vec<Finding> {
    let agents = join_all(agents.iter().map(|agent| check_agent(agent, environment)));
    let (git, tmux, agents) = tokio::join!(check_git(environment), check_tmux(paths, environment), agents);
    [git, tmux].into_iter().chain(agents).collect()
}

async fn check_git(environment: &Environment) -> Finding {
    let install_hint = format!("Install git {}.{} or later.", MIN_GIT_VERSION[0], MIN_GIT_VERSION[1]);
    match run_for_output(environment, &["git"], &["--version"]).await {
        Err(error) => Finding::error("git", format!("{error:#}"), install_hint),
        Ok(version) if parse_version(&version)[..] < MIN_GIT_VERSION[..] => {
            Finding::error("git", format!("{version} is too old"), install_hint)
        }
        Ok(version) => match run_for_output(environment, &["git"], &["var", "GIT_COMMITTER_IDENT"]).await {
            Ok(_) => Finding::ok("git", version),
            Err(_) => Finding::warning(
                "git",
                format!("{version} has no committer identity, so commits and merges fail"),
                "Set user.name and user.email with `git config --global`.",
            ),
        },
    }
}

async fn check_tmux(paths: &StatePaths, environment: &Environment) -> Finding {
    match Tmux::new(paths, environment.clone()).ensure_available().await {
        Ok(_) => {
            Finding::ok("tmux", run_for_output(environment, &["tmux"], &["-V"]).await.unwrap_or_default())
        }
        Err(error) => Finding::warning("tmux", error, "Only `--tmux` needs it."),
    }
}

async fn check_agent(agent: &Agent, environment: &Environment) -> Finding {
    let agent_info = agent.describe(environment, ".".as_ref());
    let name = agent_info.name.as_str();
    let command = agent.command();
    let Some(adapter) = agent.adapter() else {
        return match agent_info.error {
            Some(error) if name == SHELL => Finding::error(name, error, "Set SHELL to your shell."),
            Some(error) => Finding::warning(name, error, format!("Fix agents.{name} in the config.")),
            None => Finding::ok(
                name,
                format!("{}; its state comes only from a program's own OSC 7501", command[0]),
            ),
        };
    };
    let install_hint = format!("Run `{}`.", adapter.descriptor().install_command);
    if let Some(error) = agent_info.error {
        return Finding::warning(name, error, install_hint);
    }
    let version = match run_for_output(environment, &command, &["--version"]).await {
        Ok(version) => truncate_line(&version, MAX_VERSION_CHARACTERS),
        Err(error) => return Finding::error(name, format!("{error:#}"), install_hint),
    };
    let installation = Installation { command: &command, version: &version, environment };
    let support = match adapter.diagnose(&installation).await {
        Ok(support) => support,
        Err(error) => return Finding::error(name, format!("{version}: {error:#}"), install_hint),
    };
    let detail = format!("{version}; signals: {}", support.list_signals().join(", "));
    match support.limitation {
        None => Finding::ok(name, detail),
        Some(Limitation::Setting { hint }) => Finding::warning(name, detail, hint),
        Some(Limitation::OldVersion) => Finding::warning(
            name,
            detail,
            format!("A newer one reports its state itself (OSC 7501). {install_hint}"),
        ),
    }
}
