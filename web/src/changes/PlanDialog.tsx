import { TriangleAlert } from "lucide-preact";
import type { CommitLine, CommitList, LandPlan } from "../api/types";
import { closeDialog, Dialog } from "../ui/Dialog";
import { commonMessages } from "../ui/messages";
import { useClickGuard } from "../ui/useClickGuard";
import { landMessages } from "./landMessages";
import { messages } from "./messages";

const MAX_LISTED_FILES = 200;

/** Shows everything that a step would land, for a step that does more than the Changes view shows. */
export function PlanDialog({ plan, onConfirm }: { plan: LandPlan; onConfirm: () => void }) {
  const acceptsClicks = useClickGuard(plan.digest);
  function confirmPlan() {
    if (!acceptsClicks) return;
    closeDialog();
    onConfirm();
  }
  return (
    <Dialog title={landMessages.describePlan(plan)} class="land-plan">
      <div class="dialog-body">
        {plan.remote && (
          <p class="land-plan-entry">
            <code>
              {plan.branch} → {plan.remote}
            </code>
            {plan.base && <span class="muted">{landMessages.proposedFor(plan.base)}</span>}
          </p>
        )}
        {plan.unfetched && <p class="muted">{landMessages.unfetched(plan.unfetched)}</p>}
        {plan.base_commits.count > 0 && (
          <section class="land-plan-warning">
            <h3>
              <TriangleAlert /> {landMessages.baseCommits(plan.base_commits.count)}
            </h3>
            <Commits commits={plan.base_commits} />
          </section>
        )}
        {(plan.commits.count > 0 || plan.uncommitted_count > 0) && (
          <section>
            <h3>{messages.commits(plan.commits.count + Math.min(plan.uncommitted_count, 1))}</h3>
            {plan.uncommitted_count > 0 && (
              <p class="land-plan-entry">{landMessages.newCommit(plan.uncommitted_count)}</p>
            )}
            <Commits commits={plan.commits} />
          </section>
        )}
        <FileNames heading={messages.files(plan.files.length)} paths={plan.files} />
        <FileNames heading={landMessages.historyFiles} paths={plan.history_files} />
        <FileNames heading={landMessages.excludedFiles} paths={plan.excluded_files} />
        <p class="muted">
          {landMessages.tree} <code>{plan.tree.slice(0, 12)}</code>
        </p>
      </div>
      <div class="dialog-actions">
        <button type="button" class="button" autofocus={plan.needs_commit_confirmation} onClick={closeDialog}>
          {commonMessages.cancel}
        </button>
        <button
          type="button"
          class="button primary"
          aria-disabled={!acceptsClicks}
          autofocus={!plan.needs_commit_confirmation}
          onClick={confirmPlan}
        >
          {landMessages.confirm[plan.step]}
        </button>
      </div>
    </Dialog>
  );
}

export function CommitRow({ commit, class: className }: { commit: CommitLine; class: string }) {
  return (
    <p class={className}>
      <code class="muted">{commit.id.slice(0, 7)}</code>
      <span class="grow">{commit.subject}</span>
    </p>
  );
}

function Commits({ commits }: { commits: CommitList }) {
  return (
    <>
      {commits.latest.map((commit) => (
        <CommitRow key={commit.id} commit={commit} class="land-plan-entry" />
      ))}
      <OmittedCount count={commits.count - commits.latest.length} />
    </>
  );
}

function FileNames({ heading, paths }: { heading: string; paths: string[] }) {
  if (paths.length === 0) return null;
  return (
    <section>
      <h3>{heading}</h3>
      {paths.slice(0, MAX_LISTED_FILES).map((path) => (
        <p key={path} class="land-plan-entry">
          <code>{path}</code>
        </p>
      ))}
      <OmittedCount count={paths.length - MAX_LISTED_FILES} />
    </section>
  );
}

function OmittedCount({ count }: { count: number }) {
  return count > 0 ? <p class="muted">{landMessages.remainder(count)}</p> : null;
}
