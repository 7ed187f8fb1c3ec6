//! Starting one task with several agents, each in its own session.

use serde::{Deserialize, Serialize};

use super::{ApiError, Arguments, NewSession, Session, remote};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
#[serde(deny_unknown_fields)]
pub struct NewSessionBatch {
    /// The first session. If there are others, each name gets its agent as a suffix, such as `NAME-shell`.
    pub session: NewSession,
    /// One more session each, which differs from `session` only in these fields.
    pub other_agents: Vec<AgentSelection>,
}

/// The fields of [`NewSession`] that select and configure the agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts", optional_fields))]
#[serde(deny_unknown_fields)]
pub struct AgentSelection {
    pub agent: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub permission_mode: Option<String>,
    pub args: Option<Arguments>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "types.ts"))]
pub struct SessionBatch {
    /// The sessions that started, in the order of the request.
    pub sessions: Vec<Session>,
    /// Why the next session failed to start. The later ones were not attempted.
    #[serde(deserialize_with = "remote::deserialize_error")]
    pub error: Option<ApiError>,
}

impl AgentSelection {
    pub fn from_request(request: &NewSession) -> Self {
        Self {
            agent: request.agent.clone(),
            model: request.model.clone(),
            effort: request.effort.clone(),
            permission_mode: request.permission_mode.clone(),
            args: request.args.clone(),
        }
    }
}

impl NewSessionBatch {
    /// Yields the request for each session. It is lazy, since each request has a copy of the prompt.
    pub fn iter_requests(&self) -> impl Iterator<Item = NewSession> {
        let mut selections = vec![AgentSelection::from_request(&self.session)];
        selections.extend_from_slice(&self.other_agents);
        (0..selections.len()).map(move |index| {
            let AgentSelection { agent, model, effort, permission_mode, args } = selections[index].clone();
            let occurrence = selections[..=index].iter().filter(|selection| selection.agent == agent).count();
            let name = self.build_name(&agent, occurrence);
            NewSession { agent, name, model, effort, permission_mode, args, ..self.session.clone() }
        })
    }

    /// `occurrence` counts the sessions of `agent` from 1.
    fn build_name(&self, agent: &str, occurrence: usize) -> Option<String> {
        let name = self.session.name.as_ref()?;
        Some(match occurrence {
            _ if self.other_agents.is_empty() => name.clone(),
            1 => format!("{name}-{agent}"),
            _ => format!("{name}-{agent}-{occurrence}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn list_requests(batch: Value) -> Vec<NewSession> {
        serde_json::from_value::<NewSessionBatch>(batch).unwrap().iter_requests().collect()
    }

    #[test]
    fn names_get_a_suffix_only_if_there_are_several_sessions() {
        let cases = [
            (Some("fix"), json!([]), vec![Some("fix")]),
            (
                Some("fix"),
                json!([{"agent": "b"}, {"agent": "a"}]),
                vec![Some("fix-a"), Some("fix-b"), Some("fix-a-2")],
            ),
            (None, json!([{"agent": "b"}]), vec![None, None]),
        ];
        for (name, other_agents, expected) in cases {
            let requests =
                list_requests(json!({"session": {"agent": "a", "name": name}, "other_agents": other_agents}));
            assert_eq!(requests.iter().map(|request| request.name.as_deref()).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn other_agents_share_the_prompt_but_not_the_agent_options() {
        let session = json!({"agent": "a", "prompt": "task", "permission_mode": "full-access"});
        let requests =
            list_requests(json!({"session": session, "other_agents": [{"agent": "b", "model": "m"}]}));
        assert_eq!(requests[1].prompt.as_deref(), Some("task"));
        assert_eq!(requests[1].model.as_deref(), Some("m"));
        assert_eq!(requests[1].permission_mode, None);
    }
}
