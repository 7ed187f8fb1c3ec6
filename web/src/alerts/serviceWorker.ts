// Shows push messages while no page runs. It handles no requests, so the page is never a stale copy.

import type { PushMessage, SessionId } from "../api/types";
import { formatAlert } from "./format";

interface WorkerEvent {
  data: { json(): PushMessage };
  notification: Notification;
  waitUntil(promise: Promise<unknown>): void;
}

/** TypeScript's own types for workers clash with those for the page. */
declare const self: {
  registration: ServiceWorkerRegistration;
  clients: { matchAll(filter: object): Promise<Window[]>; openWindow(url: string): Promise<unknown> };
  skipWaiting(): void;
  addEventListener(type: "install" | "push" | "notificationclick", listener: (event: WorkerEvent) => void): void;
};

async function showPushNotification(message: PushMessage) {
  const { title, body } = formatAlert(message, message.name, message.status);
  // A notification that replaces another makes no sound.
  for (const previous of await self.registration.getNotifications({ tag: message.id })) previous.close();
  await self.registration.showNotification(title, { body, tag: message.id, icon: "/icon.png" });
}

async function openSession(session: SessionId) {
  const [page] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!page) return self.clients.openWindow(`/#session=${encodeURIComponent(session)}`);
  page.postMessage({ session });
  return page.focus();
}

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("push", (event) => event.waitUntil(showPushNotification(event.data.json())));
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openSession(event.notification.tag));
});
