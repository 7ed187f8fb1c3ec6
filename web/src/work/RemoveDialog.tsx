import { callApi } from "../api/http";
import type { RemovalPlan, Session, SessionId } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { resumeSession } from "../resume/actions";
import { RunningCommands } from "../sessions/RunningCommands";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { useFetch } from "../ui/requests";
import { showActionToast, showError, withProgress } from "../ui/toast";
import { focusTile } from "../view/tiles";
import { formatCount } from "./messages";
import { NameList } from "./NameList";

const messages = defineMessages({
  en: {
    title: (name: string) => `Remove ${name}?`,
    withWorktree: "This stops it and removes its worktree. Its work is saved until you purge it, so you can undo this.",
    withoutWorktree: "This stops it and removes it from the grid. Its directory is not changed.",
    remove: "Remove",
    saved: "Saved",
    dropped: "Not saved",
    commits: (number: number) => formatCount(number, "unmerged commit"),
    files: (number: number) => formatCount(number, "uncommitted file"),
    removed: (name: string) => `Removed ${name}.`,
    undo: "Undo",
    restoring: (name: string) => `Restoring ${name}…`,
  },
  ja: {
    title: (name) => `${name} を削除しますか？`,
    withWorktree: "セッションを停止し、ワークツリーを削除します。作業内容は完全に消去するまで保存され、元に戻せます。",
    withoutWorktree: "セッションを停止し、グリッドから外します。ディレクトリはそのまま残ります。",
    remove: "削除",
    saved: "保存する",
    dropped: "保存しない",
    commits: (number) => `未マージのコミット ${number} 件`,
    files: (number) => `未コミットのファイル ${number} 件`,
    removed: (name) => `${name} を削除しました。`,
    undo: "元に戻す",
    restoring: (name) => `${name} を復元中…`,
  },
});

export const restoreSession = (id: SessionId) => callApi("POST /removed/{id}/restore", { id });

export function RemoveDialog({ session: { id, name, worktree, live, state } }: { session: Session }) {
  const { result: plan } = useFetch("GET /sessions/{id}/removal", { id });
  async function undoRemoval() {
    await restoreSession(id);
    focusTile(id);
    if (live) await resumeSession(id);
  }
  async function removeSession() {
    await callApi("DELETE /sessions/{id}", { id });
    if (state === "starting" && !live) {
      // A cancelled creation leaves nothing to restore.
      const removals = await callApi("GET /removed");
      if (!removals.some((removal) => removal.id === id)) return;
    }
    showActionToast(messages.removed(name), {
      label: messages.undo,
      run: () => withProgress(messages.restoring(name), undoRemoval()).catch(showError),
    });
  }
  return (
    <ConfirmDialog title={messages.title(name)} buttonLabel={messages.remove} action={removeSession}>
      <p class="muted">{worktree ? messages.withWorktree : messages.withoutWorktree}</p>
      {plan && <RemovalSummary plan={plan} />}
      <RunningCommands id={id} />
    </ConfirmDialog>
  );
}

function RemovalSummary({ plan: { unmerged_commits, uncommitted_files, ignored, caches } }: { plan: RemovalPlan }) {
  const savedWorkLabels = [
    unmerged_commits > 0 && messages.commits(unmerged_commits),
    uncommitted_files > 0 && messages.files(uncommitted_files),
  ].filter(Boolean);
  return (
    <dl class="work-plan">
      {savedWorkLabels.length + ignored.length > 0 && (
        <>
          <dt>{messages.saved}</dt>
          <dd>
            {savedWorkLabels.length > 0 && <p>{savedWorkLabels.join(", ")}</p>}
            <NameList names={ignored} />
          </dd>
        </>
      )}
      {caches.length > 0 && (
        <>
          <dt>{messages.dropped}</dt>
          <dd>
            <NameList names={caches} />
          </dd>
        </>
      )}
    </dl>
  );
}
