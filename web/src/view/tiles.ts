// This tab's view state: focus, zoom and filter. The server owns the order and names of tiles.

import { batch, computed, signal } from "@preact/signals";
import { callApi } from "../api/http";
import type { Session, SessionId, State } from "../api/types";
import { isPhone } from "../browser/media";
import { createStoredSignal } from "../browser/storedSignal";
import { findSession, getRepositoryPath, sessions } from "../sessions/store";
import { focusTerminal } from "../terminal/commands";
import type { PixelSize } from "../terminal/geometry";
import { showError } from "../ui/toast";
import { computeLayout } from "./layout";

/** The tile that shortcuts act on. */
export const focusedSessionId = signal<SessionId | null>(null);
export const isFocusedTileInView = signal(false);
export const renamingSessionId = signal<SessionId | null>(null);

const storedZoomedId = createStoredSignal<SessionId | null>("zoom", null, sessionStorage);
/** The id of the zoomed session, or null if there is none or it no longer exists. */
export const zoomedSessionId = computed(() => findSession(storedZoomedId.value)?.id ?? null);
export const focusedSession = computed(() => findSession(zoomedSessionId.value ?? focusedSessionId.value));

export interface Filter {
  state: State | null;
  repository: string | null;
}

export const NO_FILTER: Filter = { state: null, repository: null };
export const filter = signal(NO_FILTER);

function matchesFilter(session: Session): boolean {
  const { state, repository } = filter.value;
  return (!state || session.state === state) && (!repository || getRepositoryPath(session) === repository);
}

/** The sessions that match the filter, plus the focused one, which must not disappear while the user types. */
export const visibleSessions = computed(() =>
  sessions.value.filter((session) => matchesFilter(session) || session === focusedSession.value),
);

/** The size of the element that contains the tiles. */
export const gridViewport = signal<PixelSize>({ width: innerWidth, height: innerHeight });

export const layout = computed(() =>
  computeLayout(zoomedSessionId.value ? 1 : visibleSessions.value.length, gridViewport.value),
);

export function setFilter(change: Partial<Filter>) {
  batch(() => {
    filter.value = { ...filter.value, ...change };
    if (focusedSession.value && !matchesFilter(focusedSession.value)) clearTileFocus();
  });
}

export function findTileElement(id: SessionId): HTMLElement | null {
  return document.querySelector(`[data-session="${id}"]`);
}

/** Scrolls a tile into view, zooms it if another was zoomed, and focuses its terminal. */
export function focusTile(id: SessionId) {
  batch(() => {
    focusedSessionId.value = id;
    if (zoomedSessionId.value || isPhone.value) storedZoomedId.value = id;
  });
  // On a phone, focusing would open the soft keyboard.
  if (isPhone.value) return;
  // After the render, since a hidden tile cannot take focus.
  queueMicrotask(() => {
    findTileElement(id)?.scrollIntoView({ block: "nearest" });
    focusTerminal(id);
  });
}

export function clearTileFocus() {
  batch(() => {
    focusedSessionId.value = null;
    storedZoomedId.value = null;
  });
}

/** Focuses the terminal again after a panel closes. */
export function restoreTerminalFocus() {
  if (focusedSession.value) focusTile(focusedSession.value.id);
}

export function toggleZoom(id: SessionId) {
  storedZoomedId.value = zoomedSessionId.value === id ? null : id;
  focusTile(id);
}

export type Direction = "ArrowLeft" | "ArrowRight" | "ArrowUp" | "ArrowDown";

/** Returns the session next to `id` in `direction`, in the grid or in the sidebar. */
export function findAdjacentSession(id: SessionId, direction: Direction): Session | undefined {
  const { columns } = layout.value;
  const index = visibleSessions.value.findIndex((session) => session.id === id);
  const lastIndex = visibleSessions.value.length - 1;
  const targetIndex = index + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[direction];
  const entersPartialRow =
    targetIndex > lastIndex &&
    Math.floor(targetIndex / columns) === Math.floor(lastIndex / columns) &&
    direction === "ArrowDown";
  return visibleSessions.value[entersPartialRow ? lastIndex : targetIndex];
}

/** Moves tile `id` to the index of `targetId`. The update is optimistic, and is reverted if the request fails. */
export function moveTile(id: SessionId, targetId: SessionId) {
  const previousOrder = sessions.value.map((session) => session.id);
  const order = previousOrder.filter((other) => other !== id).toSpliced(previousOrder.indexOf(targetId), 0, id);
  applyOrder(order);
  if (focusedSessionId.value === id) focusTile(id);
  callApi("PUT /order", { body: order }).catch((error) => {
    applyOrder(previousOrder);
    showError(error);
  });
}

function applyOrder(order: SessionId[]) {
  sessions.value = sessions.value.toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
}
