import { useState } from "preact/hooks";
import { callApi } from "../api/http";
import type { Changes, Land, Landed, LandPlan, Session } from "../api/types";
import { openDialog } from "../ui/Dialog";
import { useAction } from "../ui/requests";
import { PlanDialog } from "./PlanDialog";

/** Errors that may no longer apply once the files have changed. */
const REVISION_ERROR_CODES = new Set<string | undefined>(["cannot_land", "merge_conflict", "hooks_changed"]);

/** The latest step that the user asked for, and how far it got. */
export interface Attempt {
  request: Land;
  plan?: LandPlan;
  landed?: Landed;
}

/** Whether `plan` publishes something, or lands anything that `changes` does not show. */
function needsConfirmation(plan: LandPlan, changes: Changes): boolean {
  if (plan.remote !== null || plan.base_commits.count > 0 || plan.history_files.length > 0) return true;
  if (plan.step !== "merge" && plan.step !== "squash") return false;
  const shownCommits = new Set(changes.commits.map((commit) => commit.id));
  return plan.commits.latest.some((commit) => !shownCommits.has(commit.id));
}

/** Plans a landing step, has the user confirm the plan if need be, and executes exactly that plan. */
export function useLanding(session: Session, changes: Changes, onLanded: () => void) {
  const [attempt, setAttempt] = useState<Attempt>();
  const { busy, error, runAction } = useAction();
  const { id } = session;

  async function executePlan(request: Land, plan: LandPlan) {
    setAttempt({ request, plan });
    const body = { ...request, plan: plan.digest, send_prompt: true };
    const landed = await callApi("POST /sessions/{id}/land", { id, body });
    setAttempt({ request, plan, landed });
    onLanded();
  }

  function startStep(fields: Land) {
    runAction(async () => {
      const request = { ...fields, revision: changes.work.revision };
      setAttempt({ request });
      const plan = await callApi("POST /sessions/{id}/land/plan", { id, body: request });
      if (!needsConfirmation(plan, changes)) return executePlan(request, plan);
      const onConfirm = () => runAction(() => executePlan({ ...request, accept_commits: true }, plan));
      openDialog(<PlanDialog plan={plan} onConfirm={onConfirm} />);
    });
  }

  /** Repeats the rejected step with the `consent` fields added to its request. */
  function retryWith(consent: Partial<Land>) {
    if (!attempt) return;
    const { request, plan } = attempt;
    if (plan) runAction(() => executePlan({ ...request, ...consent }, plan));
    else startStep({ ...request, ...consent });
  }

  const isOutdated = attempt?.request.revision !== changes.work.revision && REVISION_ERROR_CODES.has(error?.code);
  return { attempt, busy, error: isOutdated ? null : error, startStep, retryWith };
}
