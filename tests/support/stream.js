// A client of /api/stream, as in server/model/stream.rs.
import { EventEmitter, once } from "node:events";
import xterm from "@xterm/headless";
import WebSocket from "ws";
import { waitForText, waitUntil } from "./wait.js";

export const FRAME = { output: 0, snapshot: 1, resize: 2, keys: 3, pointer: 4 };

/** The text of an xterm.js terminal: the screen, or with `history` all of it. Also runs inside a page. */
export function getTerminalText(terminal, history) {
  const buffer = terminal.buffer.active;
  const lines = [];
  for (let row = history ? 0 : buffer.baseY; row < buffer.length; row++) {
    lines.push(buffer.getLine(row).translateToString(true));
  }
  return lines.join("\n").trimEnd();
}

/** One watched terminal. Emits `frame` with `{ kind, payload }`. */
class View extends EventEmitter {
  terminal = new xterm.Terminal({ allowProposedApi: true, scrollback: 10_000 });

  constructor(stream, channel, ack) {
    super();
    Object.assign(this, { stream, channel, ack });
  }

  receive(kind, payload) {
    this.emit("frame", { kind, payload });
    if (kind !== FRAME.output) {
      this.terminal.write("", () => {
        if (kind === FRAME.snapshot) this.terminal.reset();
        this.terminal.resize(payload.readUInt16BE(0), payload.readUInt16BE(2));
      });
    }
    if (kind === FRAME.resize) return;
    this.terminal.write(kind === FRAME.snapshot ? payload.subarray(5) : payload, () => {
      if (this.ack) this.send({ type: "ack", frames: 1 });
    });
  }

  /** Sends a message about this view's channel. */
  send(message) {
    this.stream.send({ ...message, channel: this.channel });
  }

  type(keys, kind = FRAME.keys) {
    const header = Buffer.alloc(5, kind);
    header.writeUInt32BE(this.channel, 1);
    this.stream.socket.send(Buffer.concat([header, Buffer.from(keys)]));
  }

  text({ history = false } = {}) {
    return getTerminalText(this.terminal, history);
  }

  waitForText(pattern) {
    return waitForText(() => this.text(), pattern);
  }
}

/** Emits `message` with each JSON message. */
export class Stream extends EventEmitter {
  messages = [];
  #views = [];

  static async open(url, hello) {
    const stream = new Stream();
    stream.socket = new WebSocket(`${url.replace("http", "ws")}/api/stream`, { origin: url });
    stream.socket.on("message", (data, binary) => stream.#receive(data, binary));
    await once(stream.socket, "open");
    // Tests kill the server on purpose.
    stream.socket.on("error", () => {});
    stream.send({ type: "hello", ...hello });
    await stream.waitFor(({ type }) => type === "sessions");
    return stream;
  }

  send(message) {
    this.socket.send(JSON.stringify(message));
  }

  /** The first message, past or future, that `matches`. */
  waitFor(matches) {
    return waitUntil(() => this.messages.find(matches), `a message with ${matches}`);
  }

  /** With `ack: false` the view is one that has stalled. */
  watch(session, { size, ack = true } = {}) {
    const view = new View(this, this.#views.length + 1, ack);
    this.#views.push(view);
    view.send({ type: "watch", session: session.id });
    if (size) view.send({ type: "size", size });
    return view;
  }

  alerts() {
    return this.messages.filter(({ type }) => type === "alert").map(({ alert }) => alert);
  }

  /** The states that a session has gone through since this stream opened, without repeats. */
  states(session) {
    return this.messages
      .flatMap((message) => message.sessions ?? (message.type === "session" ? [message.session] : []))
      .filter(({ id }) => id === session.id)
      .map(({ state }) => state)
      .filter((state, index, states) => state !== states[index - 1]);
  }

  close() {
    this.socket.terminate();
  }

  #receive(data, binary) {
    if (binary) return this.#views[data.readUInt32BE(1) - 1]?.receive(data[0], data.subarray(5));
    const message = JSON.parse(data);
    this.messages.push(message);
    this.emit("message", message);
  }
}
