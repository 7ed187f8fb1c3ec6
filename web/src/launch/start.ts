import { callApi } from "../api/http";
import type { NewSessionBatch, Session, SessionBatch } from "../api/types";
import { isDarkTheme } from "../browser/theme";
import { computeTerminalSize } from "../terminal/commands";
import { getTerminalColors } from "../terminal/theme";
import { BAR_HEIGHT_PX, computeLayout } from "../view/layout";
import { gridViewport, visibleSessions, zoomedSessionId } from "../view/tiles";
import { messages } from "./messages";

/** Starts the sessions of `batch` at the size that their tiles will have. */
export function startSessions(batch: NewSessionBatch, host: string | null): Promise<SessionBatch> {
  const tileCount = zoomedSessionId.value ? 1 : visibleSessions.value.length + 1 + batch.other_agents.length;
  const { tileWidth, tileHeight } = computeLayout(tileCount, gridViewport.value);
  const session = {
    ...batch.session,
    size: computeTerminalSize(tileWidth, tileHeight - 2 * BAR_HEIGHT_PX),
    colors: getTerminalColors(isDarkTheme.value),
  };
  return callApi("POST /session-batches", { body: { ...batch, session }, host });
}

/** Returns a warning for each stale remote branch and each omission of a new session. */
export function listStartWarnings({ unfetched, omissions }: Session): string[] {
  const omissionWarnings = omissions.map((omission) =>
    omission.type === "skipped_files"
      ? messages.skippedFiles(omission.paths.join(", "), omission.count - omission.paths.length)
      : messages.uncommittedWork(omission.session_name),
  );
  return [...unfetched.map(messages.unfetched), ...omissionWarnings];
}
