import { computed, signal } from "@preact/signals";
import { type LucideIcon, Moon, Play, RotateCw, SkipForward, Wrench } from "lucide-preact";
import { type ApiCallError, callApi } from "../api/http";
import type { Session, SessionId, SetupRequest } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { sessions } from "../sessions/store";
import { openDialog } from "../ui/Dialog";
import type { Action } from "../ui/Menu";
import { showError, withProgress } from "../ui/toast";
import { RestartDialog, messages as restartMessages } from "./RestartDialog";
import { SetupDialog } from "./SetupDialog";

export const messages = defineMessages({
  en: {
    resume: "Resume",
    restart: "Start again",
    continue: "Continue",
    continuePrompt: "Your last turn was cut off. Check what is done, and continue.",
    all: "Resume all",
    continueAll: "Continue all",
    resuming: "Resuming the sessions…",
    sleep: "Put to sleep",
    skipSetup: "Skip set-up",
    runSetup: "Start with set-up",
  },
  ja: {
    resume: "再開",
    restart: "もう一度起動",
    continue: "続行",
    continuePrompt: "前のターンが途中で終了しました。どこまで済んでいるか確認して、続けてください。",
    all: "すべて再開",
    continueAll: "すべて続行",
    resuming: "セッションを再開中…",
    sleep: "スリープさせる",
    skipSetup: "セットアップを省略",
    runSetup: "セットアップして開始",
  },
});

/** Sessions whose keeper (the process that owns the PTY) was ended by a reboot or a crash. */
export const lostSessions = computed(() => sessions.value.filter(({ cause }) => cause === "lost"));

/** The sessions that the last `resumeAll` failed to resume. */
const failedResumeIds = signal<SessionId[]>([]);
export const hasResumableSessions = computed(() =>
  lostSessions.value.some(({ id }) => !failedResumeIds.value.includes(id)),
);

/** Whether the session has an unfinished turn and no queued prompt. */
const canContinue = ({ cause, queued_prompt }: Session) =>
  (cause === "cut_off" || cause === "stopped_mid_turn") && queued_prompt === null;
/** The targets of `continueAllTurns`. Excludes turns that the user stopped. */
export const abortedSessions = computed(() =>
  sessions.value.filter(canContinue).filter(({ cause }) => cause === "cut_off"),
);

/** Shows the set-up script instead, if it is due and not trusted. */
export async function resumeSession(id: SessionId, request: SetupRequest = {}) {
  try {
    await callApi("POST /sessions/{id}/resume", { id, body: request });
  } catch (error) {
    if ((error as ApiCallError).code !== "setup_untrusted") throw error;
    openDialog(<SetupDialog id={id} />);
  }
}

const hasEnded = ({ live, state }: Session) => !live && state !== "starting" && state !== "unreachable";

/** Sessions with a continue request in flight. A second request would queue a duplicate prompt. */
const pendingContinueIds = new Set<SessionId>();

function continueTurn(id: SessionId) {
  if (pendingContinueIds.has(id)) return;
  pendingContinueIds.add(id);
  callApi("POST /sessions/{id}/prompt", { id, body: { text: messages.continuePrompt, when_ready: true } })
    .catch(showError)
    .finally(() => pendingContinueIds.delete(id));
}

/** Returns the action that restarts or resumes `session`, or continues its unfinished turn; false if none applies. */
export function getResumeAction(session: Session): (Action & { icon: LucideIcon }) | false {
  const { id } = session;
  if (session.missing === "no_login") {
    return {
      label: restartMessages.button,
      icon: RotateCw,
      run: () => openDialog(<RestartDialog session={session} />),
    };
  }
  if (canContinue(session)) return { label: messages.continue, icon: Play, run: () => continueTurn(id) };
  const label = session.capabilities.resume ? messages.resume : messages.restart;
  return hasEnded(session) && { label, icon: Play, run: () => resumeSession(id).catch(showError) };
}

/** Available if resuming would run the set-up script. */
export function getSkipSetupAction(session: Session): (Action & { icon: LucideIcon }) | false {
  const run = () => resumeSession(session.id, { setup: { type: "skip" } }).catch(showError);
  return hasEnded(session) && session.setup === "due" && { label: messages.skipSetup, icon: SkipForward, run };
}

/** Available if resuming would not run the set-up script. */
export function getRunSetupAction(session: Session): Action | false {
  const run = () => openDialog(<SetupDialog id={session.id} />);
  const isOptional = session.setup === "done" || session.setup === "skipped";
  return hasEnded(session) && isOptional && { label: messages.runSetup, icon: Wrench, run };
}

export function getSuspendAction(session: Session): Action | false {
  const run = () => callApi("POST /sessions/{id}/sleep", { id: session.id }).catch(showError);
  const isFinished = session.state === "done" || session.state === "idle";
  return session.capabilities.resume && isFinished && { label: messages.sleep, icon: Moon, run };
}

export async function resumeAll() {
  const results = await withProgress(messages.resuming, callApi("POST /resume")).catch(showError);
  failedResumeIds.value = results?.flatMap(({ session, refusal: error }) => (error ? [session.id] : [])) ?? [];
  for (const { refusal: error } of results ?? []) {
    if (error) showError(error);
  }
}

export function continueAllTurns() {
  for (const { id } of abortedSessions.value) continueTurn(id);
}
