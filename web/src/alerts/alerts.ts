// The server decides which tab gets an alert, from the presence that each tab reports.

import { computed, effect, signal } from "@preact/signals";
import { stream } from "../api/stream";
import type { Alert } from "../api/types";
import { formatQualifiedName } from "../hosts/store";
import { sessionsLoaded } from "../sessions/store";
import { activeDialog } from "../ui/Dialog";
import { focusedSession, isFocusedTileInView } from "../view/tiles";
import { formatAlert } from "./format";
import { showNotification, startNotificationCleanup } from "./notifications";
import { startPush } from "./push";
import { playSound, probeSound, soundAllowed, soundOn } from "./sound";
import { showCountsInTab } from "./tab";

/** Opening an audio device is slow, so the tiles are drawn first. */
const SOUND_PROBE_DELAY_MS = 500;

/** The last alert, for screen readers. */
export const announcement = signal("");

function showAlert({ kind, reminder, session }: Alert) {
  const { title, body } = formatAlert({ kind, reminder }, formatQualifiedName(session), session);
  announcement.value = `${title}. ${body}`;
  playSound(kind);
  showNotification(session, title, body);
}

function reportPresence() {
  const isForeground = signal(false);
  const updateForeground = () => {
    isForeground.value = document.visibilityState === "visible" && document.hasFocus();
  };
  for (const type of ["focus", "blur", "visibilitychange"]) addEventListener(type, updateForeground);
  updateForeground();
  const viewedSessionId = computed(() => {
    const isVisible = isForeground.value && isFocusedTileInView.value && !activeDialog.value;
    return (isVisible && focusedSession.value?.id) || null;
  });
  const audible = computed(() => soundOn.value && soundAllowed.value === true);
  effect(() => {
    if (stream.status.value !== "open") return;
    stream.send({ type: "presence", looking_at: viewedSessionId.value, audible: audible.value });
  });
}

export function startAlerts() {
  showCountsInTab();
  reportPresence();
  startPush();
  startNotificationCleanup();
  stream.onMessage((message) => {
    if (message.type === "alert") showAlert(message.alert);
  });
  effect(() => {
    if (sessionsLoaded.value) setTimeout(probeSound, SOUND_PROBE_DELAY_MS);
  });
}
