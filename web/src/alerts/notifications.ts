import { computed, signal } from "@preact/signals";
import type { Session, SessionId } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { isTouchDevice } from "../browser/media";
import { createStoredSignal } from "../browser/storedSignal";
import { findSession, sessions } from "../sessions/store";
import { showWarning } from "../ui/toast";
import { openTerminal } from "../view/panel";

const messages = defineMessages({
  en: { denied: "The browser blocks notifications from this page. Allow them in its site settings." },
  ja: { denied: "ブラウザーがこのページの通知をブロックしています。サイトの設定で許可してください。" },
});

// Safari on a phone has no `Notification`.
export const notificationPermission = signal(globalThis.Notification?.permission ?? "denied");
const notificationsEnabled = createStoredSignal("notifications", true);
export const notificationsOn = computed(() => notificationsEnabled.value && notificationPermission.value === "granted");

export async function requestNotificationPermission(): Promise<boolean> {
  notificationPermission.value = (await globalThis.Notification?.requestPermission()) ?? "denied";
  if (notificationPermission.value === "denied") showWarning(messages.denied);
  return notificationPermission.value === "granted";
}

export function toggleNotifications() {
  notificationsEnabled.value = !notificationsOn.value;
  if (notificationsEnabled.value) requestNotificationPermission();
}

const openNotifications = new Map<SessionId, { notification: Notification; snapshot: Session }>();

export function showNotification(session: Session, title: string, body: string) {
  // Another tab may have asked for the permission.
  notificationPermission.value = globalThis.Notification?.permission ?? "denied";
  // On a phone or tablet only a service worker may notify.
  if (!notificationsOn.value || isTouchDevice.value) return;
  openNotifications.get(session.id)?.notification.close();
  const notification = new Notification(title, { body, tag: session.id, silent: true });
  notification.onclick = () => {
    focus();
    openTerminal(session.id);
    notification.close();
  };
  openNotifications.set(session.id, { notification, snapshot: session });
}

/** Closes each notification as soon as its session's state or request changes. */
export function startNotificationCleanup() {
  sessions.subscribe(closeStaleNotifications);
}

function closeStaleNotifications() {
  for (const [id, { notification, snapshot }] of openNotifications) {
    const currentSession = findSession(id);
    if (currentSession?.state === snapshot.state && currentSession.request?.id === snapshot.request?.id) continue;
    notification.close();
    openNotifications.delete(id);
  }
}
