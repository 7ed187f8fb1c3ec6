import { callApi } from "../api/http";
import type { SessionId, SetupChoice } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { findSession } from "../sessions/store";
import { Dialog, useCloseWhileMounted } from "../ui/Dialog";
import { ErrorMessage } from "../ui/ErrorMessage";
import { Progress } from "../ui/Progress";
import { useAction, useFetch } from "../ui/requests";
import { SetupReview } from "./SetupReview";

const messages = defineMessages({
  en: {
    title: (name: string) => `Set up ${name}`,
    noScript: "This repository has no set-up script.",
  },
  ja: {
    title: (name) => `${name} のセットアップ`,
    noScript: "このリポジトリにセットアップスクリプトはありません。",
  },
});

/** Shows the current set-up script, and resumes the session with or without it. */
export function SetupDialog({ id }: { id: SessionId }) {
  const { error, runAction } = useAction();
  // Refetches after an error, which may mean that the script has changed since it was loaded.
  const { result: setup, error: loadError } = useFetch("GET /sessions/{id}/setup", { id }, error);
  const close = useCloseWhileMounted();
  function resumeWithChoice(choice: SetupChoice) {
    runAction(() => callApi("POST /sessions/{id}/resume", { id, body: { setup: choice } }).then(close));
  }
  return (
    <Dialog title={messages.title(findSession(id)?.name ?? id)}>
      {setup ? (
        <SetupReview setup={setup} error={error} onStart={resumeWithChoice} />
      ) : (
        <div class="dialog-body">
          {loadError && <ErrorMessage error={loadError} />}
          {setup === null && <p class="muted">{messages.noScript}</p>}
          {!loadError && setup === undefined && <Progress />}
        </div>
      )}
    </Dialog>
  );
}
