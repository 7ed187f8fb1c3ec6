/** The page's only WebSocket. Reconnects automatically, and detects a half-open connection. */

import { signal } from "@preact/signals";
import type { ClientMessage, ServerMessage } from "./types";

/** The WebSocket close code for an invalid token, after which the page does not reconnect. */
const CLOSE_UNAUTHORIZED = 4401;
/** Reconnection backoff. A server restart takes milliseconds, so both delays are short. */
const RETRY_DELAY_MS = { initial: 100, max: 1000 };
/** The timeout for the server's response to a hello, a ping or a probe. */
const RESPONSE_TIMEOUT_MS = 4000;
/** A machine can sleep and wake without any event in the page. */
const HEARTBEAT_INTERVAL_MS = 30_000;

const status = signal<"connecting" | "open" | "unauthorized">("connecting");
const historyLineCount = signal(0);
const messageListeners = new Set<(message: ServerMessage) => void>();
const byteListeners = new Set<(frame: ArrayBuffer) => void>();

let token: string | undefined;
let socket: WebSocket | undefined;
/** The server's build id at the first connection. The page reloads if a later connection reports another. */
let firstServerBuild: string | undefined;
let retryDelayMs = RETRY_DELAY_MS.initial;
let retryTimer: number | undefined;
let watchdogTimer: number | undefined;
/** One entry for each ping that awaits its pong, oldest first. */
let pongCallbacks: ((() => void) | undefined)[] = [];
/** Messages received before `flushBufferedMessages` is called. Undefined afterwards. */
let bufferedMessages: (string | ArrayBuffer)[] | undefined = [];

function getBrowserId(): string {
  const key = "agentgrid.browser";
  const id = localStorage.getItem(key) ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
  localStorage.setItem(key, id);
  return id;
}

function openSocket(): void {
  closeSocket();
  if (token === undefined) return;
  const hello: ClientMessage = { type: "hello", token, browser: getBrowserId() };
  const newSocket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/stream`);
  newSocket.binaryType = "arraybuffer";
  newSocket.onopen = () => newSocket.send(JSON.stringify(hello));
  newSocket.onmessage = ({ data }) => handleMessage(data);
  newSocket.onclose = ({ code }) => {
    closeSocket();
    if (code === CLOSE_UNAUTHORIZED) status.value = "unauthorized";
    else scheduleReconnect();
  };
  socket = newSocket;
  startWatchdog();
}

function scheduleReconnect(): void {
  clearTimeout(retryTimer);
  retryTimer = setTimeout(reconnect, retryDelayMs);
  retryDelayMs = Math.min(retryDelayMs * 1.5, RETRY_DELAY_MS.max);
}

/** Browsers delay a WebSocket for longer after each failure, so an HTTP request probes the server first. */
async function reconnect(): Promise<void> {
  const probe = fetch("/", { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(RESPONSE_TIMEOUT_MS) });
  const response = await probe.catch(() => undefined);
  if (socket || status.peek() === "unauthorized") return;
  if (response?.ok) openSocket();
  else scheduleReconnect();
}

/** Does not wait for the closing handshake, which a dead connection never finishes. */
function closeSocket(): void {
  clearTimeout(retryTimer);
  stopWatchdog();
  if (socket) {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }
  socket = undefined;
  pongCallbacks = [];
  bufferedMessages &&= [];
  status.value = "connecting";
}

function handleMessage(data: string | ArrayBuffer): void {
  stopWatchdog();
  if (bufferedMessages) {
    bufferedMessages.push(data);
    return;
  }
  if (typeof data !== "string") {
    for (const listener of byteListeners) listener(data);
    return;
  }
  const message: ServerMessage = JSON.parse(data);
  if (message.type === "pong") pongCallbacks.shift()?.();
  if (message.type === "welcome") {
    firstServerBuild ??= message.build;
    if (message.build !== firstServerBuild) {
      closeSocket();
      location.reload();
      return;
    }
    retryDelayMs = RETRY_DELAY_MS.initial;
    historyLineCount.value = message.history_lines;
    status.value = "open";
  }
  for (const listener of messageListeners) listener(message);
}

/** Reconnects unless a message arrives within `RESPONSE_TIMEOUT_MS`. Waits longer while sending makes progress. */
function startWatchdog(): void {
  const unsentBytes = socket?.bufferedAmount ?? 0;
  watchdogTimer ??= setTimeout(() => {
    watchdogTimer = undefined;
    const stillSendingPaste = socket?.bufferedAmount && socket.bufferedAmount < unsentBytes;
    if (stillSendingPaste) return startWatchdog();
    closeSocket();
    scheduleReconnect();
  }, RESPONSE_TIMEOUT_MS);
}

function stopWatchdog(): void {
  clearTimeout(watchdogTimer);
  watchdogTimer = undefined;
}

function transmit(data: string | Uint8Array<ArrayBuffer>): boolean {
  if (status.peek() !== "open" || socket?.readyState !== WebSocket.OPEN) return false;
  socket.send(data);
  return true;
}

/** Returns false, and drops the message, while there is no connection. */
function send(message: ClientMessage): boolean {
  return transmit(JSON.stringify(message));
}

/** Reconnects unless the server responds. `onPong` confirms that all earlier messages have arrived. */
function ping(onPong?: () => void): void {
  if (!send({ type: "ping" })) return;
  pongCallbacks.push(onPong);
  startWatchdog();
}

function checkConnection(): void {
  if (socket) ping();
  else if (token !== undefined) void reconnect();
}

function createSubscriber<Listener>(listeners: Set<Listener>): (listener: Listener) => () => void {
  return (listener) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
}

/** Checks the connection periodically, and whenever the page may have been suspended or offline. */
function startHeartbeat(): void {
  for (const type of ["online", "focus", "pageshow"]) addEventListener(type, checkConnection);
  document.addEventListener("visibilitychange", checkConnection);
  setInterval(checkConnection, HEARTBEAT_INTERVAL_MS);
}

export const stream = {
  status,
  /** How many lines of history the server keeps for each terminal. */
  historyLineCount,
  connect(credential: string): void {
    token = credential;
    openSocket();
  },
  startHeartbeat,
  /** Delivers the buffered messages and ends buffering. Call it once all listeners are registered. */
  flushBufferedMessages(): void {
    const messages = bufferedMessages ?? [];
    bufferedMessages = undefined;
    for (const data of messages) handleMessage(data);
  },
  send,
  sendBytes: (frame: Uint8Array<ArrayBuffer>): boolean => transmit(frame),
  ping,
  onMessage: createSubscriber(messageListeners),
  onBytes: createSubscriber(byteListeners),
};
