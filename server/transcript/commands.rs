//! Classifies a shell command by its program and arguments.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::event::Text;

/// Programs that change nothing, and whose non-zero exit status is a result, not an error.
#[rustfmt::skip]
const READ_ONLY_PROGRAMS: &[&str] = &[
    "ls", "cat", "head", "tail", "grep", "rg", "find", "fd", "pwd", "echo", "printf", "wc", "which", "stat", "file", "tree",
    "cd", "sleep", "true", "nl", "sort", "uniq", "cut", "awk", "jq", "ps", "env", "date", "du", "df", "sed", "diff", "type",
];
const READ_ONLY_GIT_SUBCOMMANDS: &[&str] =
    &["status", "diff", "log", "show", "blame", "grep", "ls-files", "rev-parse"];
const WRITING_OPTIONS: &[&str] = &["-i", "--in-place", "-delete", "-exec"];
/// Keywords that identify a check, in a program's name or among its first arguments.
#[rustfmt::skip]
const CHECK_KEYWORDS: &[&str] = &[
    "test", "tests", "check", "build", "lint", "typecheck", "verify", "clippy", "vet", "nextest", "pytest", "unittest", "jest",
    "vitest", "mocha", "rspec", "phpunit", "tox", "tsc", "mypy", "pyright", "ruff", "eslint", "biome", "make", "ctest", "ninja",
];
/// Their arguments are names and messages, which may be any word.
const NON_CHECK_PROGRAMS: &[&str] =
    &["git", "gh", "mkdir", "rm", "mv", "cp", "touch", "chmod", "tee", "agentgrid"];

/// How test runners, compilers and build tools summarize a run that failed.
static FAILED_RUN_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let counted = r"\b[1-9]\d* (failed|failing|failures?)( in \d| ?[,;|(]|\s*$)|\berror TS\d+:";
    let leading = r"test result: FAILED|FAILED \(|FAIL\s|(#|ℹ) fail [1-9]|error: could not compile|make: \*\*\*|npm (ERR!|error) ";
    Regex::new(&format!("(?m){counted}|^({leading})")).expect("the pattern is valid")
});
const SEARCHED_TAIL_BYTES: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandKind {
    ReadOnly,
    /// It may change something.
    Mutating,
    /// A test, a build or a linter.
    Check,
}

pub fn classify_command(command: &str) -> CommandKind {
    // What follows the first line of a here-document is data.
    let command = command.split_once("<<").map_or(command, |(start, _)| start);
    let mut quote = None;
    let mut is_escaped = false;
    let is_separator = |character: char| {
        match (std::mem::take(&mut is_escaped), quote, character) {
            (true, ..) => {}
            (_, None | Some('"'), '\\') => is_escaped = true,
            (_, None, '\'' | '"') => quote = Some(character),
            (_, None, _) => return matches!(character, ';' | '|' | '&' | '\n'),
            (_, Some(open), _) => quote = Some(open).filter(|&open| open != character),
        }
        false
    };
    let command = command.replace("2>&1", "").replace(">&2", "");
    let kinds = command.split(is_separator).map(classify_simple_command);
    kinds.fold(CommandKind::ReadOnly, CommandKind::max)
}

/// Whether a check failed although its command succeeded, as `cargo test | tail` always does.
pub fn has_masked_failure(command: &str, output: Text) -> bool {
    command.contains(['|', ';']) && classify_command(command) == CommandKind::Check && {
        let output = output.decode();
        FAILED_RUN_PATTERN
            .is_match(&output[output.ceil_char_boundary(output.len().saturating_sub(SEARCHED_TAIL_BYTES))..])
    }
}

fn classify_simple_command(command: &str) -> CommandKind {
    let Some(tokens) = shlex::split(command) else { return CommandKind::Mutating };
    let tokens: Vec<&str> =
        tokens.iter().map(String::as_str).skip_while(|token| token.contains('=')).collect();
    let Some((path, arguments)) = tokens.split_first() else { return CommandKind::ReadOnly };
    let program = path.rsplit('/').next().unwrap_or_default();
    let is_read_only = match (program, arguments) {
        ("sh" | "bash" | "zsh", ["-c" | "-lc", script, ..]) => return classify_command(script),
        ("git", [subcommand, ..]) => READ_ONLY_GIT_SUBCOMMANDS.contains(subcommand),
        _ => READ_ONLY_PROGRAMS.contains(&program),
    };
    if is_read_only {
        let has_redirection = command.matches('>').count() > command.matches("/dev/null").count();
        let has_writing_option = matches!(program, "sed" | "find")
            && arguments.iter().any(|token| WRITING_OPTIONS.iter().any(|option| token.starts_with(option)));
        return if has_redirection || has_writing_option {
            CommandKind::Mutating
        } else {
            CommandKind::ReadOnly
        };
    }
    let mut parts = tokens
        .iter()
        .take(4)
        .flat_map(|token| token.split(|character: char| !character.is_ascii_alphanumeric()));
    let is_check = !NON_CHECK_PROGRAMS.contains(&program) && parts.any(|part| CHECK_KEYWORDS.contains(&part));
    if is_check { CommandKind::Check } else { CommandKind::Mutating }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_does_not_hide_a_failed_check() {
        let is_masked = |command, output| has_masked_failure(command, Text::Plain(output));
        let failed = [
            "test result: FAILED. 3 passed; 1 failed; 0 ignored",
            "===== 2 failed, 8 passed in 0.12s =====",
            "  10 failing\n",
            "ok  \tone\nFAIL\ttwo\t0.1s",
            "a.ts(1,1): error TS2304: Cannot find name",
        ];
        let passed = ["test result: ok. 10 passed; 0 failed;", "ok: retries 3 failed uploads", "ℹ fail 0"];
        failed.iter().for_each(|output| assert!(is_masked("npm test 2>&1 | tail", output), "{output}"));
        passed.iter().for_each(|output| assert!(!is_masked("npm test 2>&1 | tail", output), "{output}"));
        assert!(!is_masked("cat old.log | tail", failed[0]) && !is_masked("npm test", failed[0]));
    }

    #[test]
    fn classifies_commands() {
        let cases = [
            (
                CommandKind::ReadOnly,
                &["ls tests", "grep -i 'a|make' x 2>/dev/null | head", "sh -c 'git status'"][..],
            ),
            (
                CommandKind::Mutating,
                &["echo 1 > test.txt", "sed -i s/a/b/ x", "git commit -m test", "cat > a <<E\nmake\nE"],
            ),
            (
                CommandKind::Check,
                &["cd web && npm run test:unit 2>&1 | tail", "CI=1 ./run-tests.sh", "python -m pytest"],
            ),
        ];
        for (expected, commands) in cases {
            commands.iter().for_each(|command| assert_eq!(classify_command(command), expected, "{command}"));
        }
    }
}
