//! Tests of the adapters, on recordings of the real agents.

mod arguments;
mod dialogs;
mod isolation;
mod screens;
mod signals;
mod transcripts;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Adapter, get_capabilities, get_label};
use crate::model::AgentCapabilities;

fn get_project_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative_path)
}

fn get_fixture_path(relative_path: &str) -> PathBuf {
    get_project_path("tests/agents/fixtures").join(relative_path)
}

fn get_adapter(name: &str) -> &'static dyn Adapter {
    super::find_adapter(name).unwrap()
}

/// A version of an agent that the specs run, and that tests/agents/record.js has recorded.
struct Release {
    agent: &'static str,
    /// The name of its fixture directory.
    name: String,
}

impl Release {
    fn read_fixture(&self, relative_path: &str) -> String {
        let path = get_fixture_path(&self.name).join(relative_path);
        std::fs::read_to_string(&path).unwrap_or_else(|error| {
            panic!("cannot read {}: {error}; run `node tests/agents/record.js {}`", path.display(), self.name)
        })
    }

    fn read_json<T: DeserializeOwned>(&self, relative_path: &str) -> T {
        serde_json::from_str(&self.read_fixture(relative_path)).unwrap()
    }
}

/// The versions come from tests/package.json, so an upgrade fails the tests until it is recorded.
fn list_releases() -> [Release; 3] {
    let manifest: Value =
        serde_json::from_slice(&std::fs::read(get_project_path("tests/package.json")).unwrap()).unwrap();
    [("claude", "@anthropic-ai/claude-code"), ("codex", "@openai/codex"), ("codex", "codex-old")].map(
        |(agent, package)| {
            let version = manifest["devDependencies"][package].as_str().unwrap().rsplit('@').next().unwrap();
            Release { agent, name: format!("{agent}-{version}") }
        },
    )
}

#[test]
fn labels_and_capabilities_follow_from_the_adapter() {
    let full = AgentCapabilities { accepts_prompts: true, input_box: true, resume: true, timeline: true };
    let none = AgentCapabilities::default();
    for (name, expected_label, expected_capabilities) in [
        ("codex", "Codex", full),
        ("claude", "Claude Code", full),
        ("shell", "shell", none),
        ("custom", "custom", AgentCapabilities { accepts_prompts: true, ..none }),
    ] {
        assert_eq!((get_label(name), get_capabilities(name)), (expected_label, expected_capabilities));
    }
}
