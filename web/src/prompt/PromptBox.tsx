import "./prompt.css";
import { X } from "lucide-preact";
import { useState } from "preact/hooks";
import { type ApiCallError, callApi } from "../api/http";
import type { Prompt, SessionId } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { isImeEvent } from "../browser/ime";
import { createStoredSignal } from "../browser/storedSignal";
import { findSession } from "../sessions/store";
import { ErrorText } from "../ui/ErrorMessage";
import { Form } from "../ui/Form";
import { IconButton } from "../ui/IconButton";
import { commonMessages } from "../ui/messages";
import { visibleSessions } from "../view/tiles";
import { closePrompt, promptTargets, setPromptTargets, togglePromptTarget } from "./targets";

export const messages = defineMessages({
  en: {
    to: "To",
    nobody: "Tick the tiles to send to",
    all: "All agents",
    several: (count: number) => `${count} sessions`,
    removeTarget: (name: string) => `Leave out ${name}`,
    text: "Prompt to send",
    hint: "Prompt. Enter sends, Shift+Enter adds a line",
    send: "Send",
    whenReady: "Send when ready",
  },
  ja: {
    to: "宛先",
    nobody: "送信先のタイルにチェックを付けてください",
    all: "全エージェント",
    several: (count) => `${count} セッション`,
    removeTarget: (name) => `${name} を宛先から外す`,
    text: "送信するプロンプト",
    hint: "プロンプト。Enter で送信、Shift+Enter で改行",
    send: "送信",
    whenReady: "準備ができたら送信",
  },
});

/** Errors that clear once the agent shows an empty input box again. */
export const RETRYABLE_ERROR_CODES: ApiCallError["code"][] = ["dialog_open", "draft_present", "agent_not_ready"];

/** With more targets than this, only their count is shown. */
const MAX_NAMED_TARGETS = 3;

const draft = createStoredSignal("prompt", "");

export function PromptBox() {
  const [busy, setBusy] = useState(false);
  const [errors, setErrors] = useState(new Map<SessionId, ApiCallError>());
  const targets = promptTargets.value;
  const targetErrors = [...errors].filter(([id]) => targets.includes(id));
  const formatNamesWithError = (message: string) =>
    targetErrors.flatMap(([id, error]) => (error.message === message ? [findSession(id)?.name] : [])).join(", ");
  const canSend = !busy && targets.length > 0 && draft.value.trim() !== "";

  /** Sessions that accepted the prompt are deselected, so a retry never sends it twice. */
  async function sendPrompt(whenReady: boolean) {
    if (!canSend) return;
    setBusy(true);
    const prompt: Prompt = { text: draft.value, when_ready: whenReady };
    const newErrors = new Map<SessionId, ApiCallError>();
    await Promise.all(
      targets.map((id) =>
        callApi("POST /sessions/{id}/prompt", { id, body: prompt }).catch((error) => newErrors.set(id, error)),
      ),
    );
    setBusy(false);
    setErrors(newErrors);
    setPromptTargets([...newErrors.keys()]);
    if (newErrors.size > 0 || draft.value !== prompt.text) return;
    draft.value = "";
    closePrompt();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isImeEvent(event)) return;
    if (event.key === "Escape") closePrompt();
    if (event.key === "Enter" && !event.shiftKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      sendPrompt(false);
    }
  }

  // A shell would run the prompt as a command, so "All agents" excludes shells.
  const agentIds = visibleSessions.value
    .filter(({ live, cause, capabilities }) => (live || cause === "asleep") && capabilities.accepts_prompts)
    .map(({ id }) => id);
  return (
    <Form class="prompt-box" onSubmit={() => sendPrompt(false)}>
      <div class="prompt-targets">
        <span class="muted">{targets.length > 0 ? messages.to : messages.nobody}</span>
        {targets.length > MAX_NAMED_TARGETS ? (
          <TargetChip name={messages.several(targets.length)} onRemove={() => setPromptTargets([])} />
        ) : (
          targets.map((id) => (
            <TargetChip key={id} name={findSession(id)?.name ?? id} onRemove={() => togglePromptTarget(id)} />
          ))
        )}
        {agentIds.some((id) => !targets.includes(id)) && (
          <button type="button" class="chip suggestion" onClick={() => setPromptTargets([...targets, ...agentIds])}>
            {messages.all}
          </button>
        )}
      </div>
      <textarea
        aria-label={messages.text}
        placeholder={messages.hint}
        rows={1}
        value={draft.value}
        onInput={(event) => {
          draft.value = event.currentTarget.value;
        }}
        onKeyDown={onKeyDown}
      />
      <button type="submit" class="button primary" aria-disabled={!canSend}>
        {messages.send}
      </button>
      <IconButton icon={X} label={commonMessages.close} onClick={closePrompt} />
      {targetErrors.length > 0 && (
        <div class="prompt-errors floating">
          <div role="alert">
            {[...new Map(targetErrors.map(([, error]) => [error.message, error]))].map(([message, error]) => (
              <p key={message} class="prose">
                <strong>{formatNamesWithError(message)}:</strong> <ErrorText error={error} />
              </p>
            ))}
          </div>
          {targetErrors.some(([, { code }]) => RETRYABLE_ERROR_CODES.includes(code)) && (
            <button type="button" class="button" aria-disabled={!canSend} onClick={() => sendPrompt(true)}>
              {messages.whenReady}
            </button>
          )}
        </div>
      )}
    </Form>
  );
}

function TargetChip({ name, onRemove }: { name: string; onRemove: () => void }) {
  return (
    <button type="button" class="chip" aria-label={messages.removeTarget(name)} onClick={onRemove}>
      <span>{name}</span>
      <X />
    </button>
  );
}
