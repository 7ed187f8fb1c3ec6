//! Random sessions, made of the signals that the agents send, in the order in which they send them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::events::{Dialog, Event, EventKind, Turn};
use crate::model::{RequestKind, State};
use crate::time::Time;

pub struct Scenario {
    pub agent: &'static str,
    pub events: Vec<Event>,
    /// After this many events, the session must have this state and this command to approve.
    pub expectations: Vec<(usize, State, Option<String>)>,
    pub random: Rng,
    sends_osc_7501: bool,
    turn: u64,
    conversation: u64,
}

impl Scenario {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let (agent, sends_osc_7501) = (["codex", "claude", "shell"][random.usize(..3)], random.bool());
        let mut scenario = Self {
            agent,
            events: Vec::new(),
            expectations: Vec::new(),
            random,
            sends_osc_7501,
            turn: 0,
            conversation: 0,
        };
        scenario.add(EventKind::Started { binary: "agentgrid".into() });
        for _ in 0..6 {
            if agent == "shell" { scenario.add_program_reports() } else { scenario.add_turn() }
        }
        scenario
    }

    fn add_program_reports(&mut self) {
        let bodies = ["working", "blocked", "done", "error", "idle", "clear", "blocked:id=a", "clear:id=a"];
        for _ in 0..5 {
            match bodies.get(self.random.usize(..=bodies.len())) {
                Some(body) => self.add(EventKind::Status { body: format!("state={body}") }),
                None => self.add(EventKind::ReporterExited),
            }
        }
    }

    fn add_turn(&mut self) {
        self.turn += 1;
        self.add_turn_event(None, "UserPromptSubmit", Turn::Started);
        self.add_status("working", "busy");
        self.expect_state(State::Running, None);
        for _ in 0..self.random.usize(..3) {
            if self.random.bool() {
                self.add_approval(None);
            } else {
                let subagent_id = format!("helper-{}", self.events.len());
                self.add_turn_event(Some(&subagent_id), "SubagentStart", Turn::Started);
                self.add_approval(Some(&subagent_id));
                self.add_turn_event(Some(&subagent_id), "SubagentStop", Turn::Finished { reply: None });
            }
        }
        let failure = Turn::Failed { message: "Reply".into(), usage_limit: false, resets_at: None };
        let (hook, end, report, state) = match self.random.usize(..4) {
            0 => ("Interrupt", Turn::Interrupted, "idle", State::Idle),
            1 => ("StopFailure", failure, "error", State::Failed),
            _ => ("Stop", Turn::Finished { reply: Some("Reply".into()) }, "done", State::Done),
        };
        self.add_turn_event(None, hook, end);
        self.add_status(report, "idle");
        self.expect_state(state, None);
        if self.random.bool() {
            self.add(EventKind::MarkedRead);
        }
        if self.random.usize(..4) == 0 {
            self.start_conversation();
        }
    }

    fn add_approval(&mut self, subagent: Option<&str>) {
        let command = format!("make {}", self.random.usize(..3));
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
        let request = self.add_hook(subagent, "PermissionRequest", call.clone()).0.to_string();
        self.add_status("blocked", "waiting");
        let options = vec!["Yes".to_owned()];
        let dialog =
            Dialog { kind: RequestKind::Command, text: command.clone(), is_truncated: false, options };
        self.add(EventKind::Screen { dialog: Some(dialog) });
        self.expect_state(State::Waiting, Some(command));
        if self.random.bool() {
            self.add(EventKind::Answered { request });
        }
        self.add_status("working", "busy");
        self.add(EventKind::Screen { dialog: None });
        self.expect_state(State::Running, None);
        self.add_hook(subagent, "PostToolUse", call);
    }

    fn start_conversation(&mut self) {
        if self.agent == "codex" {
            self.add(EventKind::Title { text: "directory".into() });
        } else {
            self.add_hook(None, "SessionEnd", json!({ "reason": "clear" }));
        }
        self.conversation += 1;
        self.expect_state(State::Idle, None);
    }

    /// The state, as OSC 7501 and as Claude's registry or Codex's title give it.
    fn add_status(&mut self, report: &str, status: &str) {
        let is_waiting = status == "waiting";
        let app = if self.agent == "codex" {
            let warning = if is_waiting { "[ ! ] Action Required | " } else { "" };
            self.add(EventKind::Title { text: format!("{warning}name | directory") });
            "codex"
        } else {
            let waiting_for = is_waiting.then(|| "permission prompt".to_owned());
            self.add(EventKind::Registry { status: status.to_owned(), waiting_for });
            "claude-code"
        };
        if self.sends_osc_7501 {
            self.add(EventKind::Status { body: format!("state={report}:app={app}") });
            // The two sources race, so the later event may be logged first.
            if self.random.bool() {
                let last = self.events.len() - 1;
                self.events.swap(last - 1, last);
            }
        }
    }

    fn add_turn_event(&mut self, subagent: Option<&str>, hook: &str, turn: Turn) {
        let fields = match hook {
            "UserPromptSubmit" => json!({ "prompt": format!("Prompt {}", self.turn) }),
            _ => json!({ "last_assistant_message": "Reply" }),
        };
        if (self.agent, hook) != ("codex", "StopFailure") {
            self.add_hook(subagent, hook, fields);
        }
        if let Some(turn_id) = self.turn_id() {
            self.add(EventKind::Transcript {
                subagent: subagent.map(str::to_owned),
                turn_id: Some(turn_id),
                turn,
            });
        }
    }

    fn turn_id(&self) -> Option<String> {
        (self.agent == "codex").then(|| format!("{:04}", self.turn))
    }

    fn add_hook(&mut self, subagent: Option<&str>, name: &str, mut payload: Value) -> Time {
        payload["hook_event_name"] = name.into();
        payload["agent_id"] = subagent.into();
        payload["turn_id"] = self.turn_id().into();
        payload["transcript_path"] = format!("/config/projects/demo/{}.jsonl", self.conversation).into();
        self.add(EventKind::Hook { payload, pid: (self.agent == "claude").then_some(1) });
        self.events[self.events.len() - 1].at
    }

    fn add(&mut self, kind: EventKind) {
        self.events.push(Event { at: Time(1_000_000 * (self.events.len() as u64 + 1)), kind });
    }

    fn expect_state(&mut self, state: State, command: Option<String>) {
        self.expectations.push((self.events.len(), state, command));
    }
}
