//! Executing a plan.

use anyhow::Result;

use super::outcome::Outcome;
use super::plan::{Action, Plan};
use super::{LandContext, commit, merge, pull_request, push, update};
use crate::model::LandResult;

/// Executes `plan`. If it fails, the commit that it made of the session's files is rolled back.
pub fn execute_plan(context: &LandContext, plan: Plan) -> Result<LandResult> {
    let commit = commit::commit_staged_tree(context, &plan)?;
    let result = match &plan.action {
        Action::Commit => Ok(Outcome::default()),
        Action::Update(action) => update::execute_action(context, action, commit.id),
        Action::Merge(action) => merge::execute_action(context, action, commit.id),
        Action::Push(destination) => push::execute_action(context, destination, commit.id),
        Action::PullRequest(action) => push::execute_action(context, &action.source, commit.id),
    };
    let mut outcome = match result {
        Ok(outcome) => outcome,
        Err(error) => {
            if !push::may_have_succeeded(&error) {
                commit.roll_back(context);
            }
            return Err(error);
        }
    };
    if let Action::PullRequest(action) = &plan.action {
        outcome = pull_request::execute_action(context, action, commit.id)?;
    }
    Ok(LandResult {
        commit: outcome.commit.unwrap_or(commit.id).to_string(),
        branch: plan.summary.branch.clone(),
        plan: plan.summary,
        is_up_to_date: outcome.is_up_to_date,
        url: outcome.url,
        note: outcome.note,
        prompt: outcome.prompt,
        is_prompt_sent: false,
        warnings: [commit.warnings, outcome.warnings].concat(),
    })
}
