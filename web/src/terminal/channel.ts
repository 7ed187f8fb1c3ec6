/** One subscription to a terminal on the stream. `server/model/stream.rs` defines the frames. */

import { stream } from "../api/stream";
import type { SessionId, Size } from "../api/types";

const FRAME_KIND = { output: 0, snapshot: 1, resize: 2, keys: 3, pointer: 4 };
/** A frame starts with its kind (1 byte) and its channel id (4 bytes, big-endian). */
const HEADER_BYTES = 5;
/** Small frames, such as key echoes, are acknowledged together and later. */
const ACK_THRESHOLD = { afterMs: 50, afterBytes: 16 * 1024 };
/** If no output follows a key within this time, a ping confirms its delivery. */
const ECHO_TIMEOUT_MS = 700;

export type Frame =
  | { kind: "output"; bytes: Uint8Array }
  | { kind: "snapshot"; size: Size; withHistory: boolean; bytes: Uint8Array }
  | { kind: "resize"; size: Size };

export type InputKind = "keys" | "pointer";

interface ChannelListener {
  onFrame(frame: Frame): void;
  onUndelivered(): void;
}

const channels = new Map<number, Channel>();
let lastChannelId = 0;

function decodeFrame(data: ArrayBuffer): Frame {
  const view = new DataView(data);
  const kind = view.getUint8(0);
  const payload = new Uint8Array(data, HEADER_BYTES);
  if (kind === FRAME_KIND.output) return { kind: "output", bytes: payload };
  // The payload has `cols` and `rows` (2 bytes each). A snapshot's continues with a history flag (1 byte) and output.
  const size = { cols: view.getUint16(HEADER_BYTES), rows: view.getUint16(HEADER_BYTES + 2) };
  if (kind === FRAME_KIND.resize) return { kind: "resize", size };
  return { kind: "snapshot", size, withHistory: payload[4] === 1, bytes: payload.subarray(5) };
}

/** Routes the stream's binary frames and `undelivered` messages to their channels. */
export function startChannelRouting(): void {
  stream.onBytes((data) => {
    const channelId = new DataView(data).getUint32(1);
    channels.get(channelId)?.receive(decodeFrame(data));
  });
  stream.onMessage((message) => {
    if (message.type === "undelivered") channels.get(message.channel)?.listener.onUndelivered();
  });
}

export class Channel {
  private readonly id = ++lastChannelId;
  private unacknowledged = { frames: 0, bytes: 0 };
  private ackTimer: number | undefined;
  private echoTimer: number | undefined;
  private sentKeyCount = 0;
  private confirmedKeyCount = 0;
  private requestedSize: Size | undefined;

  constructor(
    session: SessionId,
    readonly listener: ChannelListener,
  ) {
    channels.set(this.id, this);
    stream.send({ type: "watch", channel: this.id, session });
  }

  /** Whether keys were sent that neither output nor a pong has confirmed yet. */
  get hasUnconfirmedInput(): boolean {
    return this.confirmedKeyCount < this.sentKeyCount;
  }

  close(): void {
    clearTimeout(this.ackTimer);
    clearTimeout(this.echoTimer);
    channels.delete(this.id);
    stream.send({ type: "unwatch", channel: this.id });
  }

  receive(frame: Frame): void {
    this.confirmedKeyCount = this.sentKeyCount;
    this.listener.onFrame(frame);
  }

  acknowledge(frame: Frame): void {
    if (frame.kind === "resize" || !channels.has(this.id)) return;
    this.unacknowledged.frames += 1;
    this.unacknowledged.bytes += frame.bytes.length;
    if (frame.kind === "snapshot" || this.unacknowledged.bytes >= ACK_THRESHOLD.afterBytes) this.sendAck();
    else this.ackTimer ??= setTimeout(() => this.sendAck(), ACK_THRESHOLD.afterMs);
  }

  /** Returns false if the stream is disconnected and `bytes` were not sent. */
  sendInput(kind: InputKind, bytes: Uint8Array): boolean {
    const frame = new Uint8Array(HEADER_BYTES + bytes.length);
    frame[0] = FRAME_KIND[kind];
    new DataView(frame.buffer).setUint32(1, this.id);
    frame.set(bytes, HEADER_BYTES);
    if (!stream.sendBytes(frame)) return false;
    if (kind === "keys") {
      this.sentKeyCount += 1;
      this.echoTimer ??= setTimeout(() => this.confirmKeys(), ECHO_TIMEOUT_MS);
    }
    return true;
  }

  requestHistory(): void {
    // The keeper sends a snapshot only after all frames are acknowledged.
    if (this.unacknowledged.frames > 0) this.sendAck();
    stream.send({ type: "history", channel: this.id });
  }

  requestSize(size: Size): void {
    if (size.cols === this.requestedSize?.cols && size.rows === this.requestedSize.rows) return;
    this.requestedSize = size;
    stream.send({ type: "size", channel: this.id, size });
  }

  setFocused(focused: boolean): void {
    stream.send({ type: "focus", channel: this.id, focused });
  }

  private sendAck(): void {
    clearTimeout(this.ackTimer);
    this.ackTimer = undefined;
    stream.send({ type: "ack", channel: this.id, frames: this.unacknowledged.frames });
    this.unacknowledged = { frames: 0, bytes: 0 };
  }

  private confirmKeys(): void {
    this.echoTimer = undefined;
    if (!this.hasUnconfirmedInput) return;
    const sentCount = this.sentKeyCount;
    stream.ping(() => {
      this.confirmedKeyCount = Math.max(this.confirmedKeyCount, sentCount);
    });
  }
}
