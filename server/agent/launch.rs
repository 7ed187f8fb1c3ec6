//! From an agent's name and the user's options to a command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{ADAPTERS, Adapter, LaunchContext, Options, SHELL, find_adapter, get_capabilities, get_label};
use crate::config::{CommandLine, Config};
use crate::environment::Environment;
use crate::model::{AgentInfo, ApiError, LaunchError};

const PROMPT_PLACEHOLDER: &str = "{prompt}";
/// Linux limits one argument to 128 KiB.
const MAX_ARGUMENT_BYTES: usize = 100 * 1024;

pub struct Agent {
    name: String,
    adapter: Option<&'static dyn Adapter>,
    command: CommandLine,
}

pub struct Invocation {
    pub command: Vec<OsString>,
    /// A first prompt that the command line cannot carry.
    pub prompt_to_paste: Option<String>,
}

impl Agent {
    /// The built-in agents, whose command the config may replace, then the config's own.
    pub fn list_all(config: &Config, environment: &Environment) -> Vec<Self> {
        let mut names: Vec<&str> =
            ADAPTERS.iter().map(|adapter| adapter.descriptor().name).chain([SHELL]).collect();
        let custom: Vec<&str> =
            config.agents.keys().map(String::as_str).filter(|name| !names.contains(name)).collect();
        names.extend(custom);
        let shell = environment.get("SHELL").and_then(|shell| shell.to_str()).unwrap_or("/bin/sh");
        let agent = |name: &str| {
            let program = if name == SHELL { shell } else { name }.to_owned();
            let configured = config.agents.get(name).map(|agent| agent.command.clone());
            let command = configured.unwrap_or(CommandLine { program, arguments: Vec::new() });
            Self { name: name.to_owned(), adapter: find_adapter(name), command }
        };
        names.into_iter().map(agent).collect()
    }

    pub fn find(name: &str, config: &Config, environment: &Environment) -> Result<Self, ApiError> {
        let agents = Self::list_all(config, environment);
        let available = agents.iter().map(|agent| agent.name.clone()).collect();
        let error = LaunchError::UnknownAgent { agent: name.to_owned(), available };
        Ok(agents.into_iter().find(|agent| agent.name == name).ok_or(error)?)
    }

    pub fn describe(&self, environment: &Environment, cwd: &Path) -> AgentInfo {
        let descriptor = self.adapter.map(Adapter::descriptor);
        let to_strings = |values: Option<&[&str]>| {
            values.unwrap_or_default().iter().map(|&argument| argument.to_owned()).collect()
        };
        // A relative command is resolved in the session's directory, which is not known yet.
        let is_relative = self.command.program.starts_with('.');
        let lookup_error = environment.find(&self.command.program, cwd).err().filter(|_| !is_relative);
        AgentInfo {
            name: self.name.clone(),
            label: get_label(&self.name).to_owned(),
            capabilities: get_capabilities(&self.name),
            error: lookup_error.map(|error| error.to_string()),
            install: descriptor.map(|descriptor| descriptor.install_command.to_owned()),
            takes_model: descriptor.is_some(),
            models: to_strings(descriptor.map(|descriptor| descriptor.models)),
            efforts: to_strings(descriptor.map(|descriptor| descriptor.efforts)),
            permission_modes: self.list_mode_names().into_iter().map(str::to_owned).collect(),
        }
    }

    pub fn adapter(&self) -> Option<&'static dyn Adapter> {
        self.adapter
    }

    /// The program and its configured arguments, without the prompt.
    pub fn command(&self) -> Vec<&str> {
        let arguments =
            self.command.arguments.iter().filter(|argument| !argument.contains(PROMPT_PLACEHOLDER));
        [&self.command.program].into_iter().chain(arguments).map(String::as_str).collect()
    }

    fn list_mode_names(&self) -> Vec<&'static str> {
        self.adapter.iter().flat_map(|adapter| adapter.descriptor().modes).map(|&(name, _)| name).collect()
    }

    pub fn find_program(&self, environment: &Environment, cwd: &Path) -> Result<PathBuf, ApiError> {
        environment.find(&self.command.program, cwd).map_err(|error| {
            let install = self.adapter.map(|adapter| adapter.descriptor().install_command.to_owned());
            LaunchError::ProgramNotFound { cause: error.to_string(), install }.into()
        })
    }

    pub fn check_options(&self, options: &Options) -> Result<(), ApiError> {
        let agent = self.name.clone();
        let settings = [&options.model, &options.effort, &options.permission_mode];
        if self.adapter.is_none() && settings.iter().any(|setting| setting.is_some()) {
            return Err(LaunchError::UnsupportedOptions { agent }.into());
        }
        if let Some(mode) = options.permission_mode.clone()
            && !self.list_mode_names().contains(&mode.as_str())
        {
            let available = self.list_mode_names().into_iter().map(str::to_owned).collect();
            return Err(LaunchError::UnknownPermissionMode { agent, mode, available }.into());
        }
        if settings.into_iter().flatten().chain(&options.args).any(|argument| argument.contains('\0')) {
            return Err(LaunchError::NulInArgument.into());
        }
        Ok(())
    }

    pub fn build_invocation(
        &self,
        program: PathBuf,
        options: &Options,
        prompt: Option<&str>,
        context: &LaunchContext,
    ) -> Result<Invocation> {
        // A shell's prompt is a command to type.
        let prompt_argument =
            prompt.filter(|prompt| prompt.len() <= MAX_ARGUMENT_BYTES && self.name != SHELL);
        let mut command = vec![program.into_os_string()];
        let has_placeholder =
            self.command.arguments.iter().any(|argument| argument.contains(PROMPT_PLACEHOLDER));
        let configured_arguments = self
            .command
            .arguments
            .iter()
            .filter(|argument| prompt_argument.is_some() || *argument != PROMPT_PLACEHOLDER);
        command.extend(configured_arguments.map(|argument| {
            argument.replace(PROMPT_PLACEHOLDER, prompt_argument.unwrap_or_default()).into()
        }));
        match self.adapter {
            Some(adapter) => command.extend(adapter.build_arguments(options, context)?),
            None => command.extend(options.args.iter().map(OsString::from)),
        }
        if let Some(prompt) = prompt_argument.filter(|_| !has_placeholder) {
            if self.adapter.is_some() {
                command.push("--".into());
            }
            command.push(prompt.into());
        }
        Ok(Invocation {
            command,
            prompt_to_paste: prompt.filter(|_| prompt_argument.is_none()).map(str::to_owned),
        })
    }
}
