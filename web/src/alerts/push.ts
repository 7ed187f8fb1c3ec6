// The page's side of Web Push: the subscription, user activity reports that suppress pushes, and notification clicks.

import { effect, signal, untracked } from "@preact/signals";
import { callApi } from "../api/http";
import { stream } from "../api/stream";
import type { SessionId, Subscription } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { createStoredSignal } from "../browser/storedSignal";
import { findSession, sessionsLoaded } from "../sessions/store";
import { showWarning } from "../ui/toast";
import { openTerminal } from "../view/panel";
import { requestNotificationPermission } from "./notifications";
import workerUrl from "./serviceWorker?worker&url";

const messages = defineMessages({
  en: {
    unavailable: "Push needs an https address. On an iPhone, add this page to the Home Screen and open it there.",
    failed: (reason: string) => `Push notifications could not be set up: ${reason}`,
    sessionRemoved: "That session has been removed.",
  },
  ja: {
    unavailable: "プッシュ通知には https のアドレスが必要です。iPhone ではホーム画面に追加して開いてください。",
    failed: (reason) => `プッシュ通知を設定できませんでした: ${reason}`,
    sessionRemoved: "そのセッションは削除されました。",
  },
});

/** Input is reported at most this often. */
const ACTIVITY_REPORT_INTERVAL_MS = 2000;

export const pushOn = createStoredSignal("push", false);

async function subscribeToPush() {
  const { key } = await callApi("GET /push");
  await navigator.serviceWorker.register(workerUrl);
  const { pushManager } = await navigator.serviceWorker.ready;
  const options = { userVisibleOnly: true, applicationServerKey: key };
  const subscription = await pushManager.subscribe(options).catch(async (error: Error) => {
    // The browser holds a subscription for a key that the server no longer has.
    if (error.name !== "InvalidStateError") throw error;
    await (await pushManager.getSubscription())?.unsubscribe();
    return pushManager.subscribe(options);
  });
  await callApi("PUT /push", { body: subscription.toJSON() as Subscription });
}

async function unsubscribeFromPush() {
  await callApi("DELETE /push");
  await (await navigator.serviceWorker.getRegistration())?.unregister();
}

const showPushError = ({ message }: Error) => showWarning(messages.failed(message));

export async function togglePush() {
  if (!("PushManager" in globalThis && navigator.serviceWorker)) return showWarning(messages.unavailable);
  const shouldEnable = !pushOn.value;
  if (shouldEnable && !(await requestNotificationPermission())) return;
  await (shouldEnable ? subscribeToPush() : unsubscribeFromPush()).then(() => {
    pushOn.value = shouldEnable;
  }, showPushError);
}

/** Subscriptions expire, and signing out drops them, so each connection renews this one. */
function renewSubscriptionOnConnect() {
  effect(() => {
    if (stream.status.value !== "open" || !pushOn.peek()) return;
    if (Notification.permission === "granted") untracked(subscribeToPush).catch(showPushError);
    else pushOn.value = false;
  });
}

/** Closes all push notifications. They may be stale, and the page shows the same information. */
async function clearNotifications() {
  const worker = await navigator.serviceWorker.getRegistration();
  for (const notification of (await worker?.getNotifications()) ?? []) notification.close();
}

function reportUserActivity() {
  let lastReportedAt = -Infinity;
  const onUserInput = ({ timeStamp }: Event) => {
    if (document.hidden || timeStamp - lastReportedAt < ACTIVITY_REPORT_INTERVAL_MS) return;
    if (stream.send({ type: "attendance", present: true })) lastReportedAt = timeStamp;
    if (pushOn.peek()) clearNotifications();
  };
  // `keyup` instead of `keydown`, so that the report is not sent ahead of the key.
  for (const type of ["pointerdown", "pointermove", "keyup", "wheel"]) {
    addEventListener(type, onUserInput, { capture: true, passive: true });
  }
  document.addEventListener("visibilitychange", () => {
    lastReportedAt = -Infinity;
    if (document.hidden) stream.send({ type: "attendance", present: false });
  });
}

function handleNotificationClicks() {
  const clickedSessionId = signal<SessionId | null>(new URLSearchParams(location.hash.slice(1)).get("session"));
  if (clickedSessionId.value) history.replaceState(null, "", location.pathname);
  navigator.serviceWorker?.addEventListener("message", ({ data }) => {
    clickedSessionId.value = data.session;
  });
  effect(() => {
    const id = clickedSessionId.value;
    // After a suspension, the ping waits for the sessions that were created in the meantime.
    if (!id || !sessionsLoaded.value || stream.status.value !== "open") return;
    stream.ping(() => {
      clickedSessionId.value = null;
      if (findSession(id)) openTerminal(id);
      else showWarning(messages.sessionRemoved);
    });
  });
}

export function startPush() {
  renewSubscriptionOnConnect();
  reportUserActivity();
  handleNotificationClicks();
}
