/** Applies a channel's frames to a terminal, strictly in order, and acknowledges what it has parsed. */

import { signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import type { Size } from "../api/types";
import { Channel, type Frame } from "./channel";
import { recordEcho, scheduleRender } from "./renderScheduler";
import { isScrolledBack, saveScrollPosition } from "./scrollPosition";

const RESET_SEQUENCE = new TextEncoder().encode("\x1bc");

type Snapshot = Extract<Frame, { kind: "snapshot" }>;

interface TerminalHost {
  isFocused(): boolean;
  /** Whether a mouse button is down in the terminal. */
  isMouseDown(): boolean;
  resize(size: Size): void;
  onUndelivered(): void;
}

export class FrameWriter {
  /** True while a snapshot is deferred because it would reset the user's scroll position or selection. */
  readonly paused = signal(false);
  channel: Channel | undefined;
  private queue: Frame[] = [];
  private pendingWriteCount = 0;
  private isRestoring = false;
  private hasSnapshot = false;
  /** True while a resize waits for earlier output to be parsed. The render task then continues without rescheduling. */
  private isTaskUnfinished = false;
  /** A reset reallocates all buffers, so it is skipped for a terminal that has had no output. */
  private isBlank = true;
  /** True while incoming frames are dropped, because the requested history will replace them. */
  private isDiscarding = false;
  private hasHistory = false;
  private historyResolvers: ((loaded: boolean) => void)[] = [];

  constructor(
    private readonly terminal: Terminal,
    private readonly host: TerminalHost,
  ) {}

  watch(session: string): Channel {
    this.hasSnapshot = false;
    this.isDiscarding = false;
    this.channel = new Channel(session, {
      onFrame: (frame) => this.receive(frame),
      onUndelivered: this.host.onUndelivered,
    });
    return this.channel;
  }

  unwatch(): void {
    this.channel?.close();
    this.channel = undefined;
    this.queue = [];
    this.paused.value = false;
    this.resolveHistoryRequests(false);
  }

  /** Resolves to true if this call required a history fetch and the fetch succeeded. */
  loadHistory(): Promise<boolean> {
    if (this.hasHistory || !this.channel || this.terminal.buffer.active.type === "alternate") {
      return Promise.resolve(false);
    }
    if (this.historyResolvers.length === 0) this.channel.requestHistory();
    const loaded = new Promise<boolean>((resolve) => this.historyResolvers.push(resolve));
    this.resume();
    return loaded;
  }

  /** Processes queued frames, immediately or through the render scheduler. */
  resume(): void {
    if (this.queue.length === 0) return;
    if (this.host.isFocused() || !this.hasSnapshot || this.isTaskUnfinished || this.historyResolvers.length > 0)
      this.drainQueue();
    else scheduleRender(this.renderTask);
  }

  private readonly renderTask = () => this.drainQueue();

  private receive(frame: Frame): void {
    if (this.isAwaitedHistory(frame)) {
      this.isDiscarding = false;
      this.discardFramesFrom(0);
    } else if (frame.kind === "snapshot") {
      this.discardFramesFrom(this.queue.findLastIndex((queued) => this.isAwaitedHistory(queued)) + 1);
    }
    this.queue.push(frame);
    if (this.isDiscarding) this.discardFramesFrom(0);
    else this.resume();
  }

  private discardFramesFrom(startIndex: number): void {
    for (const frame of this.queue.splice(startIndex)) this.channel?.acknowledge(frame);
  }

  private drainQueue(): void {
    for (let frame = this.queue[0]; frame && !this.isRestoring; frame = this.queue[0]) {
      this.isTaskUnfinished = frame.kind === "resize" && this.pendingWriteCount > 0;
      if (frame.kind !== "output" && this.pendingWriteCount > 0) return;
      this.paused.value = frame.kind === "snapshot" && this.wouldInterruptUser(frame);
      if (this.paused.peek()) {
        // Unacknowledged frames stop the keeper from sending, and the history replaces these anyway.
        if (this.historyResolvers.length > 0) {
          this.isDiscarding = true;
          this.discardFramesFrom(0);
        }
        return;
      }
      this.queue.shift();
      if (frame.kind === "resize") this.host.resize(frame.size);
      else if (frame.kind === "snapshot") this.restoreSnapshot(frame);
      else this.write(frame, frame.bytes);
    }
  }

  private isAwaitedHistory(frame: Frame): boolean {
    return frame.kind === "snapshot" && frame.withHistory && this.historyResolvers.length > 0;
  }

  private wouldInterruptUser(snapshot: Snapshot): boolean {
    const { terminal, host } = this;
    if (this.isAwaitedHistory(snapshot)) return false;
    const isSelecting = host.isMouseDown() || (terminal.hasSelection() && host.isFocused());
    const isSameSize = snapshot.size.cols === terminal.cols && snapshot.size.rows === terminal.rows;
    return isScrolledBack(terminal) || (isSelecting && isSameSize && this.hasSnapshot);
  }

  private restoreSnapshot(snapshot: Snapshot): void {
    const restoreScrollPosition = saveScrollPosition(this.terminal);
    // One write is parsed in one task, so the empty screen after the reset is never painted.
    const reset = this.isBlank ? [] : RESET_SEQUENCE;
    const bytes = new Uint8Array(reset.length + snapshot.bytes.length);
    bytes.set(reset);
    bytes.set(snapshot.bytes, reset.length);
    this.isBlank = false;
    this.isRestoring = true;
    this.hasSnapshot = true;
    this.hasHistory = false;
    this.host.resize(snapshot.size);
    this.write(snapshot, bytes, () => {
      restoreScrollPosition();
      this.hasHistory = snapshot.withHistory;
      if (snapshot.withHistory) this.resolveHistoryRequests(true);
    });
  }

  private write(frame: Frame, bytes: Uint8Array, onParsed?: () => void): void {
    const { channel } = this;
    this.pendingWriteCount += 1;
    this.terminal.write(bytes, () => {
      onParsed?.();
      if (this.host.isFocused()) recordEcho();
      channel?.acknowledge(frame);
      // Callers of `loadHistory` scroll first, because the scroll position decides whether the next snapshot is
      // deferred.
      queueMicrotask(() => {
        this.pendingWriteCount -= 1;
        if (this.pendingWriteCount > 0) return;
        this.isRestoring = false;
        this.resume();
      });
    });
  }

  private resolveHistoryRequests(loaded: boolean): void {
    for (const resolve of this.historyResolvers.splice(0)) resolve(loaded);
  }
}
