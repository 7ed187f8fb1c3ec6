import "./work.css";
import { Archive, GitCompareArrows, GitMerge, TriangleAlert } from "lucide-preact";
import type { ChangeSummary, Conflict, Session, SessionId } from "../api/types";
import { findSession } from "../sessions/store";
import { openPanel } from "../view/panel";
import { CHANGES_PANEL_KEY, groupDigits, workLabels } from "./messages";

export function formatConflictTitle({ sessions, base }: Conflict, ownId: SessionId): string {
  const otherId = sessions.find((id) => id !== ownId) ?? null;
  return workLabels.conflictWith(base ?? findSession(otherId)?.name ?? otherId ?? "");
}

export function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="work-counts">
      {(added > 0 || removed === 0) && <ins>+{groupDigits(added)}</ins>}{" "}
      {removed > 0 && <del>−{groupDigits(removed)}</del>}
    </span>
  );
}

export const hasChanges = (work: Session["work"]): work is ChangeSummary =>
  Boolean(work?.files || work?.merged || work?.merging || work?.stashed);

/** Shows a session's line counts and anything that blocks its merge. A click opens the Changes panel. */
export function ChangesBadge({ session: { id, work } }: { session: Session }) {
  if (!hasChanges(work)) return null;
  const warnings = work.conflicts.map(
    (conflict) => `${formatConflictTitle(conflict, id)}: ${conflict.files.join(", ")}`,
  );
  if (work.merging) warnings.push(workLabels.merging);
  if (work.stashed > 0) warnings.push(workLabels.stashed(work.stashed));
  return (
    <button
      type="button"
      class="work-badge"
      title={[workLabels.changes, ...warnings].join("\n")}
      onClick={() => openPanel(id, CHANGES_PANEL_KEY)}
    >
      <span class="sr-only">{workLabels.changes}</span>
      <ChangeIndicators work={work} />
    </button>
  );
}

export function ChangeIndicators({ work }: { work: ChangeSummary }) {
  return (
    <>
      {work.conflicts.length > 0 && (
        <span class="work-flag conflict">
          <TriangleAlert />
          <span>{workLabels.conflict}</span>
        </span>
      )}
      {work.merging && (
        <span class="work-flag">
          <GitCompareArrows />
          <span>{workLabels.merging}</span>
        </span>
      )}
      {work.stashed > 0 && <Archive role="img" aria-label={workLabels.stashed(work.stashed)} />}
      {work.merged ? (
        <span class="work-flag">
          <GitMerge />
          <span>{workLabels.merged}</span>
        </span>
      ) : (
        work.files > 0 && <LineCounts {...work} />
      )}
    </>
  );
}
