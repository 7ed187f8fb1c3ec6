/** The terminal operations that the rest of the page uses. */

import type { SessionId } from "../api/types";
import type { Pane } from "./pane";

export { computeTerminalSize } from "./geometry";

/** The mounted terminal of each session. */
export const panes = new Map<SessionId, Pane>();

export function focusTerminal(id: SessionId): void {
  panes.get(id)?.focus();
}

export function openFind(id: SessionId): void {
  panes.get(id)?.openFind();
}
