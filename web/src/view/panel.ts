// The panel that is open beside the zoomed terminal, or instead of it on a phone.

import type { SessionId } from "../api/types";
import { isPhone } from "../browser/media";
import { createStoredSignal } from "../browser/storedSignal";
import { focusTile, restoreTerminalFocus, toggleZoom, zoomedSessionId } from "./tiles";

export const openPanelKey = createStoredSignal<string | null>("panel", null, sessionStorage);

export function openPanel(id: SessionId, key: string) {
  openPanelKey.value = key;
  if (zoomedSessionId.value !== id) toggleZoom(id);
}

export function closePanel() {
  openPanelKey.value = null;
  restoreTerminalFocus();
}

export function openTerminal(id: SessionId) {
  if (isPhone.value) openPanelKey.value = null;
  focusTile(id);
}
