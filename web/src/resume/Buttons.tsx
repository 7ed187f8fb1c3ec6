import { Play } from "lucide-preact";
import type { Session } from "../api/types";
import {
  abortedSessions,
  continueAllTurns,
  getResumeAction,
  getSkipSetupAction,
  hasResumableSessions,
  lostSessions,
  messages,
  resumeAll,
} from "./actions";

/** Ignores the second click of a double click on Resume, which could hit Continue. */
const createFirstClickHandler = (run: () => unknown) => (event: MouseEvent) => event.detail < 2 && run();

export function ResumeButton({ session }: { session: Session }) {
  const action = getResumeAction(session);
  const skipAction = getSkipSetupAction(session);
  return (
    action && (
      <div class={skipAction ? "answers resume-choices" : "answers"}>
        <button
          type="button"
          class={`button ${session.cause === "cut_off" ? "primary" : ""}`}
          aria-label={action.label}
          onClick={createFirstClickHandler(action.run)}
        >
          <action.icon />
          <span>{action.label}</span>
        </button>
        {skipAction && (
          <button
            type="button"
            class="button"
            aria-label={skipAction.label}
            onClick={createFirstClickHandler(skipAction.run)}
          >
            <skipAction.icon />
            <span>{skipAction.label}</span>
          </button>
        )}
      </div>
    )
  );
}

/**
 * After a reboot, resumes the lost sessions, and then continues their aborted turns. Sessions that failed to resume do
 * not block the second step.
 */
export function ResumeAllButton() {
  const shouldResume = hasResumableSessions.value || abortedSessions.value.length === 0;
  const { label, count, run } = shouldResume
    ? { label: messages.all, count: lostSessions.value.length, run: resumeAll }
    : { label: messages.continueAll, count: abortedSessions.value.length, run: continueAllTurns };
  return (
    count > 0 && (
      <button type="button" class="button primary" title={label} onClick={createFirstClickHandler(run)}>
        <Play />
        <span>{label}</span> <b>{count}</b>
      </button>
    )
  );
}
