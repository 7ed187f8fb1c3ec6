//! Codex's command-line options, by their number of values.

use crate::agent::arguments::ArgumentSpec;

#[rustfmt::skip]
pub const ARGUMENT_SPEC: ArgumentSpec = ArgumentSpec {
    flags: &[
        "--all", "--approve-for-me", "--cloud", "--dangerously-bypass-approvals-and-sandbox",
        "--dangerously-bypass-hook-trust", "--full-auto", "--include-non-interactive", "--last", "--no-alt-screen",
        "--no-daemon", "--oss", "--search", "--strict-config", "--worktree", "--yolo",
    ],
    single_value_options: &[
        "--add-dir", "--ask-for-approval", "-a", "--cd", "-C", "--config", "-c", "--disable", "--enable", "--env",
        "--local-provider", "--model", "-m", "--profile", "-p", "--remote", "--remote-auth-token-env", "--sandbox", "-s",
    ],
    multi_value_options: &["--image", "-i"],
    first_launch_options: &["--all", "--image", "-i", "--include-non-interactive", "--last"],
    resume_subcommands: &["resume", "fork"],
    latest_conversation_flag: Some("--last"),
};
