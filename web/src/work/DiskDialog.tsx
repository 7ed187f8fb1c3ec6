import { GitMerge } from "lucide-preact";
import { useState } from "preact/hooks";
import { callApi } from "../api/http";
import type { DiskUse, Removed } from "../api/types";
import { defineMessages, formatDateTime, language } from "../browser/i18n";
import { UnreachableHostsNotice } from "../hosts/badges";
import { formatQualifiedName } from "../hosts/store";
import { Dialog } from "../ui/Dialog";
import { ErrorMessage } from "../ui/ErrorMessage";
import { commonMessages } from "../ui/messages";
import { Progress } from "../ui/Progress";
import { useAction, useFetch } from "../ui/requests";
import { formatCount, workLabels } from "./messages";
import { PurgeConfirmation, type PurgeTarget } from "./PurgeConfirmation";
import { restoreSession } from "./RemoveDialog";

const messages = defineMessages({
  en: {
    sessions: "Sessions",
    removed: "Removed, but saved",
    measuring: "Measuring…",
    nothing: "Nothing is on disk.",
    tidy: (number: number) => `Remove ${formatCount(number, "merged session")}`,
    without: (caches: string) => `without ${caches}`,
    restore: "Restore",
    purge: "Purge",
    purgeAll: "Purge all",
    purgeTitle: (number: number) => `Purge ${formatCount(number, "session")}?`,
  },
  ja: {
    sessions: "セッション",
    removed: "削除済み（復元可能）",
    measuring: "計測中…",
    nothing: "ディスク上には何もありません。",
    tidy: (number) => `マージ済みの ${number} 件を削除`,
    without: (caches) => `${caches} を除く`,
    restore: "復元",
    purge: "消去",
    purgeAll: "すべて消去",
    purgeTitle: (number) => `${number} 件のセッションを消去しますか？`,
  },
});

function formatBytes(bytes: number): string {
  const [unit, scale] = bytes >= 1e9 ? ["gigabyte", 1e9] : bytes >= 1e6 ? ["megabyte", 1e6] : ["kilobyte", 1e3];
  return (bytes / scale).toLocaleString(language, { style: "unit", unit, maximumSignificantDigits: 3 });
}

const formatTotalSize = (usages: DiskUse[]) => formatBytes(usages.reduce((sum, { bytes }) => sum + bytes, 0));

/** Distinguishes removed sessions, which can share a name. */
function formatRemovalDetails(removal?: Removed): string {
  if (!removal) return "";
  const removedAt = formatDateTime(removal.removed);
  const caches = new Set(removal.dropped_caches.map((path) => `${path.split("/").at(-2)}/`));
  const parts = [
    removal.repo?.split("/").at(-1),
    removedAt,
    caches.size > 0 && messages.without([...caches].join(", ")),
  ];
  return parts.filter(Boolean).join(" · ");
}

export function DiskDialog() {
  const [refreshCount, setRefreshCount] = useState(0);
  const { result: usages, error: usageError } = useFetch("GET /disk", {}, refreshCount);
  const { result: removals } = useFetch("GET /removed", {}, refreshCount);
  const { busy, error, runAction } = useAction();
  const runAndRefresh = (action: () => Promise<unknown>) =>
    runAction(() => action().finally(() => setRefreshCount(refreshCount + 1)));
  const [purgeTargets, setPurgeTargets] = useState<DiskUse[] | null>(null);
  function purgeSessions(targets: PurgeTarget[]) {
    setPurgeTargets(null);
    runAndRefresh(async () => {
      for (const { session, removedAt } of targets) {
        await callApi("DELETE /removed/{id}", { id: session.id, query: { removed: removedAt } });
      }
    });
  }
  if (purgeTargets) {
    return (
      <Dialog title={messages.purgeTitle(purgeTargets.length)}>
        <PurgeConfirmation sessions={purgeTargets} onConfirm={purgeSessions} onCancel={() => setPurgeTargets(null)} />
      </Dialog>
    );
  }

  const activeSessions = usages?.filter((usage) => !usage.removed).toSorted((a, b) => b.bytes - a.bytes) ?? [];
  // `/disk` is slow, so `/removed` reflects a purge or restore first.
  const isStillSaved = (usage: DiskUse) => removals?.some(({ id }) => id === usage.id) ?? true;
  const removedSessions = usages?.filter((usage) => usage.removed && isStillSaved(usage)) ?? [];
  // `tidy` marks a merged session that `POST /tidy` would remove.
  const mergedIds = activeSessions.filter((usage) => usage.tidy).map(({ id }) => id);
  const removeMergedSessions = () => callApi("POST /tidy", { query: { only: mergedIds.join(",") } });
  const displayedError = error ?? usageError;
  return (
    <Dialog title={workLabels.disk}>
      <div class="dialog-body work-disk" aria-busy={busy}>
        {displayedError && <ErrorMessage error={displayedError} />}
        <UnreachableHostsNotice route="GET /disk" />
        {!usageError && !usages && <Progress text={messages.measuring} />}
        {usages?.length === 0 && <p class="muted">{messages.nothing}</p>}
        {removedSessions.length > 0 && (
          <section aria-label={messages.removed}>
            <header>
              <h3>{messages.removed}</h3>
              <span class="muted grow">{formatTotalSize(removedSessions)}</span>
              <button type="button" class="button" onClick={() => setPurgeTargets(removedSessions)} disabled={busy}>
                {messages.purgeAll}
              </button>
            </header>
            <ul>
              {removedSessions.map((usage) => (
                <li key={usage.id} class="work-removed">
                  <span class="grow">
                    {formatQualifiedName(usage)}
                    <small>{formatRemovalDetails(removals?.find(({ id }) => id === usage.id))}</small>
                  </span>
                  <span class="work-size">{formatBytes(usage.bytes)}</span>
                  <button type="button" class="button" onClick={() => runAndRefresh(() => restoreSession(usage.id))}>
                    {messages.restore}
                  </button>
                  <button type="button" class="button" onClick={() => setPurgeTargets([usage])} disabled={busy}>
                    {messages.purge}
                  </button>
                </li>
              ))}
            </ul>
          </section>
        )}
        {activeSessions.length > 0 && (
          <section aria-label={messages.sessions}>
            <header>
              <h3>{messages.sessions}</h3>
              <span class="muted grow">{formatTotalSize(activeSessions)}</span>
              {mergedIds.length > 0 && (
                <button type="button" class="button" onClick={() => runAndRefresh(removeMergedSessions)}>
                  {messages.tidy(mergedIds.length)}
                </button>
              )}
            </header>
            <ul>
              {activeSessions.map(({ id, name, bytes, tidy }) => (
                <li key={id}>
                  <span class="grow">{formatQualifiedName({ id, name })}</span>
                  {tidy && (
                    <span class="work-flag muted">
                      <GitMerge />
                      {workLabels.merged}
                    </span>
                  )}
                  <span class="work-size">{formatBytes(bytes)}</span>
                </li>
              ))}
            </ul>
          </section>
        )}
        {busy && <Progress text={commonMessages.working} />}
      </div>
    </Dialog>
  );
}
