//! Parses the user's extra arguments as the agent will, to separate those that apply to one launch only.

use serde::{Deserialize, Serialize};

const END_OF_OPTIONS: &str = "--";

/// The user's launch options. They are stored in the session's record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub permission_mode: Option<String>,
    pub args: Vec<String>,
}

impl Options {
    /// Splits `args` into the values that satisfy `predicate` of the option with these `spellings`, and the rest.
    pub fn extract_values(
        &self,
        spellings: &[&str],
        predicate: impl Fn(&str) -> bool,
    ) -> (Vec<&str>, Vec<&str>) {
        let mut values = Vec::new();
        let mut rest = Vec::new();
        let mut arguments = self.args.iter().map(String::as_str).peekable();
        while let Some(argument) = arguments.next() {
            let value = spellings.iter().find_map(|spelling| match argument.strip_prefix(spelling)? {
                "" => arguments.next_if(|value| predicate(value)),
                suffix => suffix.strip_prefix('=').filter(|value| predicate(value)),
            });
            match value {
                Some(value) => values.push(value),
                None => rest.push(argument),
            }
        }
        (values, rest)
    }
}

/// As much of an agent's command line syntax as is needed to distinguish an option's values from a prompt.
/// An unlisted option is assumed to take one value, until the agent reports that value as its prompt.
pub struct ArgumentSpec {
    /// Options that take no value.
    pub flags: &'static [&'static str],
    pub single_value_options: &'static [&'static str],
    /// Options that take every argument up to the next option.
    pub multi_value_options: &'static [&'static str],
    /// Options that select a conversation, or belong to the first prompt.
    pub first_launch_options: &'static [&'static str],
    /// Subcommands whose first operand is a conversation, unless `latest_conversation_flag` is given.
    pub resume_subcommands: &'static [&'static str],
    pub latest_conversation_flag: Option<&'static str>,
}

pub struct ParsedArguments<'a> {
    spec: &'a ArgumentSpec,
    /// Each option's name, followed by its values.
    options: Vec<&'a [String]>,
    operands: Vec<String>,
}

impl ArgumentSpec {
    pub fn parse<'a>(&'a self, mut arguments: &'a [String]) -> ParsedArguments<'a> {
        let mut options = Vec::new();
        let mut operands = Vec::new();
        while let [argument, rest @ ..] = arguments {
            if argument == END_OF_OPTIONS {
                operands.extend(rest.iter().cloned());
                break;
            }
            let mut value_count = 0;
            if is_option(argument) {
                let candidates = rest.iter().take(self.get_max_value_count(argument));
                value_count = candidates.take_while(|value| !is_option(value)).count();
                options.push(&arguments[..=value_count]);
            } else {
                operands.push(argument.clone());
            }
            arguments = &rest[value_count..];
        }
        ParsedArguments { spec: self, options, operands }
    }

    fn get_max_value_count(&self, option: &str) -> usize {
        let has_inline_value = if option.starts_with("--") { option.contains('=') } else { option.len() > 2 };
        if has_inline_value || self.flags.contains(&option) {
            0
        } else if self.multi_value_options.contains(&option) {
            usize::MAX
        } else {
            1
        }
    }
}

fn is_option(argument: &str) -> bool {
    argument.starts_with('-') && argument.len() > 1
}

/// A single word can also be a subcommand or an option's value.
fn resembles_prompt(argument: &str) -> bool {
    argument.contains(char::is_whitespace) || argument.starts_with('/')
}

impl ParsedArguments<'_> {
    pub fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option[0] == name)
    }

    pub fn remove_option(&mut self, name: &str) {
        self.options.retain(|option| option[0] != name);
    }

    fn has_resume_subcommand(&self) -> bool {
        self.operands.first().is_some_and(|first| self.spec.resume_subcommands.contains(&first.as_str()))
    }

    pub fn resumes_latest(&self) -> bool {
        self.has_resume_subcommand()
            && self.spec.latest_conversation_flag.is_some_and(|flag| self.has_option(flag))
    }

    /// Makes arguments that [resume the latest](Self::resumes_latest) conversation resume `id`, or
    /// start a new conversation if it is `None`.
    pub fn replace_latest(&mut self, id: Option<String>) {
        if let Some(id) = id {
            self.operands.insert(1, id);
        } else {
            self.operands.remove(0);
        }
        if let Some(flag) = self.spec.latest_conversation_flag {
            self.remove_option(flag);
        }
    }

    /// Removes and returns the operand that is the first prompt.
    pub fn take_prompt(&mut self) -> Option<String> {
        let prompt_index = if self.resumes_latest() {
            1
        } else if self.has_resume_subcommand() {
            2
        } else {
            0
        };
        if self.operands.len() != prompt_index + 1 {
            return None;
        }
        self.operands.pop_if(|last| resembles_prompt(last))
    }

    /// Removes the value of an unlisted option if `was_prompt` accepts it. Returns whether it did.
    pub fn drop_prompt(&mut self, was_prompt: impl Fn(&str) -> bool) -> bool {
        let ArgumentSpec { single_value_options, multi_value_options, .. } = self.spec;
        for option in &mut self.options {
            if let [name, value] = *option
                && !single_value_options.contains(&name.as_str())
                && !multi_value_options.contains(&name.as_str())
                && resembles_prompt(value)
                && was_prompt(value)
            {
                *option = &option[..1];
                return true;
            }
        }
        false
    }

    /// Operands come first, where no option can take them as its values.
    pub fn into_arguments(self) -> Vec<String> {
        [self.operands, self.options.concat()].concat()
    }

    /// Returns the arguments that also apply to later launches.
    pub fn into_persistent_arguments(mut self) -> Vec<String> {
        self.options.retain(|option| {
            let name = option[0].split('=').next().unwrap_or_default();
            !self.spec.first_launch_options.contains(&name)
        });
        self.options.concat()
    }
}
