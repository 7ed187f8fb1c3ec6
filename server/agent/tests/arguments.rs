use std::collections::{BTreeSet, HashMap};

use super::{get_adapter, list_releases};
use crate::agent::Options;
use crate::agent::arguments::ArgumentSpec;

fn split(command_line: &str) -> Vec<String> {
    shlex::split(command_line).unwrap()
}

fn get_spec(agent: &str) -> &'static ArgumentSpec {
    &get_adapter(agent).descriptor().argument_spec
}

#[test]
fn the_spec_lists_each_option_of_the_recorded_help() {
    // Claude Code accepts these without listing them.
    let hidden_options = ["--channels", "--dangerously-load-development-channels"];
    // The spec follows the latest version of each agent.
    let [claude, codex, _] = list_releases();
    for (release, hidden_options) in [(claude, &hidden_options[..]), (codex, &[])] {
        let help: HashMap<String, Vec<String>> = release.read_json("options.json");
        let spec = get_spec(release.agent);
        for (kind, listed) in [("flags", spec.flags), ("single_value_options", spec.single_value_options)] {
            assert!(help[kind].len() > 5, "{} {kind}", release.name);
            let unlisted: Vec<_> =
                help[kind].iter().filter(|name| !listed.contains(&name.as_str())).collect();
            assert!(unlisted.is_empty(), "{} {kind}: {unlisted:?}", release.name);
        }
        let expected =
            help["multi_value_options"].iter().map(String::as_str).chain(hidden_options.iter().copied());
        assert_eq!(
            BTreeSet::from_iter(spec.multi_value_options.iter().copied()),
            BTreeSet::from_iter(expected)
        );
    }
}

#[test]
fn extracts_the_prompt_from_extra_arguments() {
    for (agent, command_line, expected_prompt, expected_rest) in [
        ("codex", "--search 'fix it'", Some("fix it"), "--search"),
        ("codex", "-m 'a model'", None, "-m 'a model'"),
        ("codex", "--model=x /review", Some("/review"), "--model=x"),
        ("codex", "resume 'my name'", None, "resume 'my name'"),
        ("codex", "resume abc 'fix it'", Some("fix it"), "resume abc"),
        ("codex", "resume --last 'fix it'", Some("fix it"), "resume --last"),
        ("claude", "--add-dir a 'b c'", None, "--add-dir a 'b c'"),
        ("claude", "--add-dir a -- '-b c'", Some("-b c"), "--add-dir a"),
        ("codex", "-c x=1 --no-alt-screen 'fix it'", Some("fix it"), "-c x=1 --no-alt-screen"),
        ("claude", "--append-system-prompt 'a b' 'fix it'", Some("fix it"), "--append-system-prompt 'a b'"),
        ("claude", "--verbose doctor", None, "doctor --verbose"),
    ] {
        let arguments = split(command_line);
        let mut parsed = get_spec(agent).parse(&arguments);
        assert_eq!(parsed.take_prompt().as_deref(), expected_prompt, "{command_line}");
        assert_eq!(parsed.into_arguments(), split(expected_rest), "{command_line}");
    }
}

#[test]
fn later_launches_omit_the_conversation_and_the_prompt() {
    for (agent, command_line, expected) in [
        ("codex", "resume --last --search -i a.png b.png", "--search"),
        ("codex", "fork abc -c x=1", "-c x=1"),
        ("codex", "-c x=1 --no-alt-screen word", "-c x=1 --no-alt-screen"),
        ("claude", "--allowedTools Read Grep --verbose word", "--allowedTools Read Grep --verbose"),
        ("claude", "--channels server:one server:two", "--channels server:one server:two"),
        ("claude", "-c --model opus", "--model opus"),
        ("claude", "--resume=abc --add-dir a b --fork-session", "--add-dir a b"),
    ] {
        let arguments = split(command_line);
        assert_eq!(
            get_spec(agent).parse(&arguments).into_persistent_arguments(),
            split(expected),
            "{command_line}"
        );
    }
}

#[test]
fn drops_a_prompt_only_after_an_unlisted_option() {
    for (command_line, expected) in [
        ("--unlisted 'fix it'", "--unlisted"),
        ("--unlisted 'another value'", "--unlisted 'another value'"),
        ("--name 'fix it'", "--name 'fix it'"),
    ] {
        let arguments = split(command_line);
        let mut parsed = get_spec("claude").parse(&arguments);
        assert_eq!(parsed.drop_prompt(|value| value == "fix it"), command_line != expected);
        assert_eq!(parsed.into_arguments(), split(expected));
    }
}

#[test]
fn replaces_the_latest_conversation_flag() {
    let arguments = split("resume --search --last");
    for (id, expected) in [(Some("abc"), "resume abc --search"), (None, "--search")] {
        let mut parsed = get_spec("codex").parse(&arguments);
        assert!(parsed.resumes_latest());
        parsed.replace_latest(id.map(str::to_owned));
        assert_eq!(parsed.into_arguments(), split(expected));
    }
}

#[test]
fn extracts_an_option_in_each_spelling() {
    let options = Options { args: split("-c hooks.a=1 --config=hooks.b=2 -c model=x"), ..Options::default() };
    let (values, rest) = options.extract_values(&["-c", "--config"], |value| value.starts_with("hooks"));
    assert_eq!(values, ["hooks.a=1", "hooks.b=2"]);
    assert_eq!(rest, ["-c", "model=x"]);
}
