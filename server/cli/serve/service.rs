//! `service`: a systemd or launchd user unit that runs the server, and does not stop keepers with it.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use etcetera::BaseStrategy;

use crate::cli::arguments::{ServiceArgs, ServiceManager};
use crate::cli::commands::Arguments;
use crate::cli::print;
use crate::paths::HOME_VARIABLE;
use crate::store::{create_private_directory, write_atomically};

/// The environment variables that are copied into the unit: those that locate the state and the config, and `PATH`
/// as a fallback if the shell profile fails.
const UNIT_VARIABLE_NAMES: [&str; 4] = [HOME_VARIABLE, "XDG_STATE_HOME", "XDG_CONFIG_HOME", "PATH"];

#[derive(serde::Serialize)]
struct InstallResult {
    path: PathBuf,
    /// The commands that start the service.
    #[serde(rename = "next")]
    next_commands: Vec<String>,
}

pub fn run(ServiceArgs { manager, install, serve_args }: ServiceArgs, as_json: bool) -> Result<()> {
    let binary = std::env::current_exe()?;
    let binary = binary.to_str().with_context(|| format!("the name of {} is not UTF-8", binary.display()))?;
    let mut command = vec![binary, "serve", "--no-open"];
    command.extend(serve_args.iter().map(String::as_str).filter(|&argument| argument != "--no-open"));
    Arguments::try_parse_from(&command).unwrap_or_else(|usage| usage.exit());
    let variables = read_unit_variables()?;
    for argument in variables.iter().map(|(_, value)| value.as_str()).chain(command.iter().copied()) {
        ensure!(
            !argument.contains(char::is_control),
            "a unit cannot hold the control character in {argument:?}"
        );
    }

    let user_directories = etcetera::choose_base_strategy().context("cannot find the home directory")?;
    let (unit, path) = match manager {
        ServiceManager::Systemd => (
            build_systemd_unit(&command, &variables),
            user_directories.config_dir().join("systemd/user/agentgrid.service"),
        ),
        ServiceManager::Launchd => {
            let unit =
                build_launchd_plist(&command, &variables, &user_directories.home_dir().to_string_lossy());
            (unit, user_directories.home_dir().join("Library/LaunchAgents/agentgrid.plist"))
        }
    };
    if !install {
        return Ok(std::io::stdout().write_all(unit.as_bytes())?);
    }
    create_private_directory(path.parent().expect("the unit path has a parent"))?;
    write_atomically(&path, unit.as_bytes())?;
    let start_commands = match manager {
        ServiceManager::Systemd => [
            "systemctl --user daemon-reload",
            "systemctl --user enable --now agentgrid",
            "loginctl enable-linger",
        ]
        .map(str::to_owned)
        .to_vec(),
        ServiceManager::Launchd => {
            let domain = format!("gui/{}", rustix::process::getuid().as_raw());
            vec![shlex::try_join(["launchctl", "bootstrap", &domain, &path.to_string_lossy()])?]
        }
    };
    let installed =
        InstallResult { path, next_commands: [start_commands, vec!["agentgrid open".to_owned()]].concat() };
    print::print_result(as_json, &installed, |InstallResult { path, next_commands }| {
        format!("Wrote {}. To start it:\n\n  {}", path.display(), next_commands.join("\n  "))
    })
}

fn read_unit_variables() -> Result<Vec<(&'static str, String)>> {
    let mut variables = Vec::new();
    for name in UNIT_VARIABLE_NAMES {
        let Some(mut value) = std::env::var_os(name).filter(|value| !value.is_empty()) else { continue };
        if name == HOME_VARIABLE {
            value = std::path::absolute(value)?.into();
        }
        variables.push((name, value.into_string().ok().with_context(|| format!("{name} is not UTF-8"))?));
    }
    Ok(variables)
}

fn build_systemd_unit(command: &[&str], variables: &[(&str, String)]) -> String {
    let quote = |argument: &str| {
        format!("\"{}\"", argument.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
    };
    let command = command.iter().map(|argument| quote(argument)).collect::<Vec<_>>().join(" ");
    let environment = variables.iter().map(|(name, value)| quote(&format!("{name}={value}")));
    let environment = environment.collect::<Vec<_>>().join(" ");
    format!(
        "\
[Unit]
Description=agentgrid

[Service]
# The colon keeps a dollar sign from being expanded.
ExecStart=:{command}
Environment={environment}
# Without TERM, the server reads the shell profile.
UnsetEnvironment=TERM
Restart=on-failure
RestartSec=2
# Keepers and their agents outlive the server.
KillMode=process
# An agent's build that runs out of memory does not stop the server.
OOMPolicy=continue
TasksMax=infinity
# It would put a sign-in link in the journal.
StandardOutput=null
StandardError=journal

[Install]
WantedBy=default.target
"
    )
}

fn build_launchd_plist(command: &[&str], variables: &[(&str, String)], home: &str) -> String {
    let format_string_element = |text: &str| {
        format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
    };
    let command: String =
        command.iter().map(|argument| format!("\n    {}", format_string_element(argument))).collect();
    let environment: String = variables
        .iter()
        .map(|(name, value)| format!("\n    <key>{name}</key>{}", format_string_element(value)))
        .collect();
    let home = format_string_element(home);
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>agentgrid</string>
  <key>ProgramArguments</key>
  <array>{command}
  </array>
  <key>EnvironmentVariables</key>
  <dict>{environment}
  </dict>
  <key>WorkingDirectory</key>{home}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <!-- Keepers and their agents outlive the server. -->
  <key>AbandonProcessGroup</key><true/>
  <!-- Otherwise the agents' CPU and disk use is throttled. -->
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
    )
}
