//! git's settings as git itself reads them. libgit2 misses `GIT_CONFIG_GLOBAL` and some conditional includes.

use std::collections::BTreeSet;

use super::{as_text, split_nul_terminated};
use crate::process::ExternalCommand;

/// Keys and values in git's order. A key's section and name are in lower case, and its subsection is not.
#[derive(Clone, Debug, Default)]
pub struct GitConfig(Vec<(String, String)>);

impl GitConfig {
    /// Parses the output of `git config -z --list`.
    pub fn parse(listing: &[u8]) -> Self {
        let parse_entry = |entry: String| match entry.split_once('\n') {
            Some((key, value)) => (key.to_owned(), value.to_owned()),
            None => (entry, "true".to_owned()),
        };
        Self(split_nul_terminated(listing).map(as_text).map(parse_entry).collect())
    }

    /// Returns the last value of `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.get_all(key).pop()
    }

    pub fn get_all(&self, key: &str) -> Vec<&str> {
        self.0.iter().filter(|(name, _)| name == key).map(|(_, value)| value.as_str()).collect()
    }

    pub fn get_bool(&self, key: &str) -> Option<bool> {
        git2::Config::parse_bool(self.get(key)?).ok()
    }

    /// Returns the keys that begin with `prefix`, with their values.
    pub fn list_entries(&self, prefix: &str) -> impl Iterator<Item = &(String, String)> {
        self.0.iter().filter(move |(key, _)| key.starts_with(prefix))
    }

    /// Returns the settings on which libgit2's view of a checkout depends.
    pub fn to_libgit2(&self) -> Result<git2::Config, git2::Error> {
        let mut text = String::from("[core]\n");
        for name in
            ["autocrlf", "eol", "attributesfile", "excludesfile", "ignorecase", "filemode", "symlinks"]
        {
            if let Some(value) = self.get(&format!("core.{name}")) {
                let escaped = value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
                text += &format!("{name} = \"{escaped}\"\n");
            }
        }
        git2::Config::create_from_str(&text)
    }

    /// Returns each `SUBSECTION` for which `section.SUBSECTION.name` is set.
    pub fn list_subsections(&self, section: &str, name: &str) -> BTreeSet<&str> {
        let (prefix, suffix) = (format!("{section}."), format!(".{name}"));
        self.0.iter().filter_map(|(key, _)| key.strip_prefix(&prefix)?.strip_suffix(&suffix)).collect()
    }

    /// Disables the hooks directory and the hooks that are defined in the config.
    pub fn disable_hooks(&self, command: &mut ExternalCommand) {
        command.args(["-c", "core.hooksPath=/dev/null"]);
        for hook in self.list_subsections("hook", "command") {
            clear_setting(command, &format!("hook.{hook}.enabled"));
        }
    }

    pub fn disable_filters(&self, command: &mut ExternalCommand) {
        for (key, _) in self.list_entries("filter.") {
            clear_setting(command, key);
        }
    }
}

/// Sets `key` to the empty string, which is also `false`. Unlike `-c`, this form takes a key that contains `=`.
fn clear_setting(command: &mut ExternalCommand, key: &str) {
    command.env("AGENTGRID_EMPTY", "").arg(format!("--config-env={key}=AGENTGRID_EMPTY"));
}
