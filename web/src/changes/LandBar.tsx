import type { ReadonlySignal } from "@preact/signals";
import { ArrowDownToLine, Combine, Ellipsis, GitPullRequestArrow, Upload } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Changes, LandAction, Session } from "../api/types";
import { OperationProgress } from "../sessions/OperationProgress";
import { ErrorMessage } from "../ui/ErrorMessage";
import { Form } from "../ui/Form";
import { type Action, Menu } from "../ui/Menu";
import { commonMessages } from "../ui/messages";
import { showWarning } from "../ui/toast";
import { canPromptAgent, getNonEmptyComments } from "./comments";
import { LandResult } from "./LandResult";
import { landMessages as messages } from "./landMessages";
import { useLanding } from "./useLanding";

interface Props {
  session: Session;
  changes: Changes;
  /** How many files show a diff of earlier content. No step starts until there is none. */
  staleDiffCount: ReadonlySignal<number>;
}

export function LandBar({ session, changes, staleDiffCount }: Props) {
  const { work, remote } = changes;
  const [commitMessage, setCommitMessage] = useState("");
  const [branchInput, setBranchInput] = useState("");
  const { attempt, busy, error, startStep, retryWith } = useLanding(session, changes, () => setCommitMessage(""));
  const isViewStale = staleDiffCount.value > 0;
  function startLandStep(step: LandAction, into = branchInput) {
    if (isViewStale) showWarning(messages.staleView);
    else startStep({ step, message: commitMessage, into });
  }

  const target = changes.target ?? (branchInput.trim() || "…");
  const base = changes.target ? (changes.base ?? target) : target;
  const canCommit = work.uncommitted > 0 || work.merging;
  const canMerge = !work.merged && (work.files > 0 || work.ahead > 0);
  const hasFailedOnConflict = error?.code === "merge_conflict";
  const hasConflict = hasFailedOnConflict || (!work.merging && work.conflicts.some((conflict) => conflict.base));
  const isMergeNext = canMerge && !error && !hasConflict && getNonEmptyComments(session.id).length === 0;
  const plan = attempt?.plan;
  const isInterrupted = error?.code === "unreachable" && plan !== undefined;
  const flaggedFiles = error?.code === "cannot_land" && plan ? [...plan.marker_files, ...plan.local_files] : [];
  // The other branches from which the session can be updated, offered after a step has succeeded.
  const suggestedSources = attempt?.landed && !attempt.landed.prompt ? attempt.landed.plan.other_sources : [];

  function listActions(): Action[] {
    const updateActions = changes.other_sources.map(({ branch }) => ({
      label: messages.update(branch),
      icon: ArrowDownToLine,
      run: () => startLandStep("update", branch),
    }));
    const actions: Action[] = [
      { label: messages.squash(target), icon: Combine, run: () => startLandStep("squash") },
      { label: messages.update(base), icon: ArrowDownToLine, run: () => startLandStep("update") },
      ...updateActions,
    ];
    if (remote) {
      actions.push(
        { label: messages.push(remote), icon: Upload, startsGroup: true, run: () => startLandStep("push") },
        { label: messages.pullRequest, icon: GitPullRequestArrow, run: () => startLandStep("pull_request") },
      );
    }
    return actions;
  }

  const renderButton = (label: string, onClick: () => void, variant = "", isEnabled = true) => (
    <button
      key={label}
      type="button"
      class={`button ${variant}`}
      aria-disabled={busy || isViewStale || !isEnabled}
      onClick={() => isEnabled && onClick()}
    >
      <span class="grow">{label}</span>
    </button>
  );
  const renderUpdateButton = (branch: string, variant = "") =>
    renderButton(messages.update(branch), () => startLandStep("update", branch), variant);

  return (
    <Form class="changes-bar" onSubmit={() => canCommit && startLandStep("commit")}>
      {(error || hasConflict) && (
        <div class="changes-outcome">
          {error ? (
            <ErrorMessage error={error} formatText={isInterrupted ? () => messages.disconnected : undefined} />
          ) : (
            <p class="muted">{messages.resolveFirst}</p>
          )}
          {hasConflict &&
            renderButton(
              canPromptAgent(session) ? messages.handOver : messages.beginMerge,
              () => startLandStep("hand_over", hasFailedOnConflict ? attempt?.request.into : undefined),
              "primary",
            )}
          {error?.code === "remote_ahead" && plan && renderUpdateButton(`${plan.remote}/${plan.branch}`, "primary")}
          {error?.code === "hooks_changed" &&
            renderButton(messages.acceptHooks, () => retryWith({ accept_hooks: true }), "danger")}
          {flaggedFiles.length > 0 &&
            !attempt?.request.accept_files &&
            renderButton(messages.acceptFiles(flaggedFiles.join(", ")), () =>
              retryWith({ accept_files: flaggedFiles }),
            )}
        </div>
      )}
      <div class="changes-outcome muted" role="status">
        {session.progress && <OperationProgress sessionId={session.id} progress={session.progress} expanded />}
        {!session.progress && busy && <span class="progress">{commonMessages.working}</span>}
        {!busy && attempt?.landed && plan && <LandResult landed={attempt.landed} plan={plan} />}
        {!busy && suggestedSources.map(({ branch }) => renderUpdateButton(branch))}
      </div>
      <textarea
        rows={1}
        aria-label={messages.message}
        placeholder={messages.messageHint}
        value={commitMessage}
        onInput={(event) => setCommitMessage(event.currentTarget.value)}
      />
      {!changes.target && (
        <input
          type="text"
          aria-label={messages.into}
          placeholder={messages.into}
          value={branchInput}
          onInput={(event) => setBranchInput(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      {renderButton(messages.commit, () => startLandStep("commit"), "", canCommit)}
      {renderButton(
        messages.merge(target),
        () => startLandStep("merge"),
        isMergeNext ? "primary" : "changes-merge",
        canMerge,
      )}
      <Menu class="icon-button" label={messages.more} actions={listActions}>
        <Ellipsis />
      </Menu>
    </Form>
  );
}
