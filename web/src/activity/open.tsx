// Entry points of the Activity panel and of diagnostics. The panel itself is loaded on demand.

import { signal } from "@preact/signals";
import { callApi } from "../api/http";
import type { Diagnostics, EntryRef, Session, SessionId } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { Dialog, openDialog } from "../ui/Dialog";
import { ShellCommand } from "../ui/ShellCommand";
import { showError, withProgress } from "../ui/toast";
import { openPanel } from "../view/panel";
import { ACTIVITY_PANEL_KEY } from "./messages";

const messages = defineMessages({
  en: {
    saving: "Saving diagnostics…",
    saved: "Diagnostics saved",
    contents: "The archive has the screen, events, transcripts and process tree. Read it before you share it.",
  },
  ja: {
    saving: "診断情報を保存中…",
    saved: "診断情報を保存しました",
    contents: "画面、イベント、トランスクリプト、プロセスツリーが入っています。共有する前に内容を確認してください。",
  },
});

/** A pending navigation for the Activity panel, which resets it to null once it has navigated. */
export const pendingNavigation = signal<{ id: SessionId; destination: EntryRef | "job" } | null>(null);

export function openActivity(id: SessionId, destination?: EntryRef | "job") {
  pendingNavigation.value = destination ? { id, destination } : null;
  openPanel(id, ACTIVITY_PANEL_KEY);
}

export function saveDiagnostics({ id }: Session) {
  const showSavedDialog = ({ path }: Diagnostics) =>
    openDialog(
      <Dialog title={messages.saved}>
        <div class="dialog-body">
          <p class="muted">{messages.contents}</p>
          <ShellCommand command={path} />
        </div>
      </Dialog>,
    );
  withProgress(messages.saving, callApi("POST /sessions/{id}/diagnostics", { id })).then(showSavedDialog, showError);
}
