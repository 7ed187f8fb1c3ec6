//! `doctor`: checks everything that agentgrid depends on without changing it, and suggests fixes.

mod finding;
mod programs;
mod storage;

use anyhow::{Result, ensure};

use self::finding::{Finding, Level};
use super::client::Client;
use super::print;
use crate::agent::Agent;
use crate::config::Config;
use crate::environment::Environment;
use crate::model::LaunchOptions;
use crate::paths::StatePaths;

pub async fn run(paths: StatePaths, as_json: bool) -> Result<()> {
    let environment = Environment::load_for_user(crate::agent::list_parent_variables());
    environment.wait_until_loaded().await;
    let config = Config::read(&paths);
    let mut findings = storage::check_state_directory(&paths);
    findings.push(match &config {
        Ok(_) if paths.config.exists() => Finding::ok("config", paths.config.display()),
        Ok(_) => Finding::ok("config", format!("none at {}; the defaults apply", paths.config.display())),
        Err(error) => Finding::error("config", error, "Fix the file; no session starts until then."),
    });
    let agents = Agent::list_all(&config.unwrap_or_default(), &environment);
    findings.extend(programs::check_programs(&paths, &agents, &environment).await);
    findings.push(check_server(&paths, &agents, &environment));

    print::print_result(as_json, &findings, |findings| {
        print::join_lines(findings.iter().map(format_finding))
    })?;
    let errors = findings.iter().filter(|finding| finding.level == Level::Error);
    let subjects: Vec<_> = errors.map(|finding| finding.subject.as_str()).collect();
    ensure!(subjects.is_empty(), "there is a problem with: {}", subjects.join(", "));
    Ok(())
}

/// Detects an agent that is in this terminal's PATH, but not in the PATH that the server started with.
fn check_server(paths: &StatePaths, agents: &[Agent], environment: &Environment) -> Finding {
    let Ok(client) = Client::connect(paths) else {
        return Finding::ok("server", "not running; `agentgrid serve` starts it");
    };
    let server_agents = match client.get::<LaunchOptions>("/launch-options") {
        Ok(options) => options.agents,
        Err(error) => {
            let hint =
                format!("Restart it; the agents keep running. Its log is {}.", paths.server_log().display());
            return Finding::error("server", format!("{error:#}"), hint);
        }
    };
    let local_agents: Vec<_> = agents.iter().map(|agent| agent.describe(environment, &paths.root)).collect();
    let is_installed_locally =
        |name: &str| local_agents.iter().any(|agent| agent.name == name && agent.error.is_none());
    match server_agents
        .into_iter()
        .filter(|agent_info| is_installed_locally(&agent_info.name))
        .find_map(|agent_info| agent_info.error)
    {
        None => Finding::ok("server", format!("running at {}", client.origin)),
        Some(error) => Finding::error(
            "server",
            format!("running at {}, but there {error}", client.origin),
            "Restart it, so that it gets this terminal's PATH; the agents keep running.",
        ),
    }
}

fn format_finding(Finding { subject, level, detail, hint }: &Finding) -> String {
    let level = match level {
        Level::Ok => "ok",
        Level::Warning => "warning",
        Level::Error => "PROBLEM",
    };
    // Continuation lines are indented past the two columns of 8 characters and their separators.
    let lines: Vec<_> = detail.lines().chain(hint.as_deref()).collect();
    format!("{level:8} {subject:8} {}", lines.join(&format!("\n{:18}", "")))
}
