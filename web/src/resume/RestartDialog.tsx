import { callApi } from "../api/http";
import type { Session } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { RunningCommands } from "../sessions/RunningCommands";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { InlineCodeText } from "../ui/InlineCodeText";

export const messages = defineMessages({
  en: {
    title: (name: string) => `Restart ${name}?`,
    cause: "The login that it was started in has ended, so the keychain and the network may fail in it.",
    effect:
      "This ends all of its processes and resumes it. Its files and its conversation stay. If the mark comes back, restart `agentgrid serve` first.",
    button: "Restart",
  },
  ja: {
    title: (name) => `${name} を再起動しますか？`,
    cause: "起動したときのログインが終了しているため、キーチェーンやネットワークが使えないことがあります。",
    effect:
      "すべてのプロセスを終了してから再開します。ファイルと会話は残ります。この表示がまた出る場合は、先に `agentgrid serve` を再起動してください。",
    button: "再起動",
  },
});

/** Restarts a session whose macOS login session has ended, so that it runs in the server's. */
export function RestartDialog({ session: { id, name } }: { session: Session }) {
  async function restartSession() {
    await callApi("POST /sessions/{id}/stop", { id });
    await callApi("POST /sessions/{id}/resume", { id });
  }
  return (
    <ConfirmDialog title={messages.title(name)} buttonLabel={messages.button} action={restartSession}>
      <p>{messages.cause}</p>
      <p class="muted prose">
        <InlineCodeText text={messages.effect} />
      </p>
      <RunningCommands id={id} />
    </ConfirmDialog>
  );
}
