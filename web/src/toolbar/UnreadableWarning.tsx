import { signal } from "@preact/signals";
import { CircleAlert } from "lucide-preact";
import { stream } from "../api/stream";
import { defineMessages } from "../browser/i18n";
import { Dialog, openDialog } from "../ui/Dialog";

const messages = defineMessages({
  en: {
    count: (count: number) => (count === 1 ? "1 session cannot be opened" : `${count} sessions cannot be opened`),
    hint: "Nothing was changed: its worktree and branch still exist, and its agent may still run. Fix the file, or move its directory elsewhere, and restart the server.",
  },
  ja: {
    count: (count: number) => `${count} 件のセッションを開けません`,
    hint: "何も変更していません。ワークツリーとブランチは残っており、エージェントが動作中の場合もあります。ファイルを修復するかディレクトリを移動して、サーバーを再起動してください。",
  },
});

const loadErrors = signal<string[]>([]);
let localErrors: string[] = [];

/** Collects from the stream the load errors of unreadable sessions, local and remote. */
export function startUnreadableStore() {
  stream.onMessage((message) => {
    if (message.type === "welcome") localErrors = message.unreadable;
    if (message.type === "sessions") {
      loadErrors.value = localErrors.concat(
        message.hosts.flatMap(({ name, unreadable }) => unreadable.map((error) => `${name}: ${error}`)),
      );
    }
  });
}

/** Shown in the toolbar, since a session with a corrupt record has no tile. */
export function UnreadableWarning() {
  const title = messages.count(loadErrors.value.length);
  const openDetails = () =>
    openDialog(
      <Dialog title={title}>
        <div class="dialog-body">
          {loadErrors.value.map((error) => (
            <p key={error} class="error-message" lang="en">
              <CircleAlert />
              <span>{error}</span>
            </p>
          ))}
          <p class="muted">{messages.hint}</p>
        </div>
      </Dialog>,
    );
  return (
    loadErrors.value.length > 0 && (
      <button type="button" class="offline host-warning" onClick={openDetails}>
        <CircleAlert />
        <span>{title}</span>
      </button>
    )
  );
}
