// The two emulators: the keeper's, and xterm.js as the page configures it.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import xterm from "@xterm/headless";
import { configureEmulation, emulationOptions } from "../../web/src/terminal/emulation/index.ts";

const EMULATE = process.env.AGENTGRID_TEST_EMULATE ?? join(import.meta.dirname, "../../target/debug/examples/emulate");

/** Runs the steps of emulate.rs, where `feed` is a string or a Buffer. Returns each step with its result. */
export function runKeeperEmulator(steps) {
  const encoded = steps.map((step) => ("feed" in step ? { feed: Buffer.from(step.feed).toString("base64") } : step));
  const results = JSON.parse(execFileSync(EMULATE, { input: JSON.stringify(encoded), maxBuffer: Infinity }));
  return steps.map((step, index) => ({ ...step, ...results[index] }));
}

/** Feeds a new keeper, and returns the effects together with what it then shows. */
export function feedEmulator(bytes, size = { cols: 80, rows: 24 }) {
  const [, effects, state] = runKeeperEmulator([{ start: { size, history: 100 } }, { feed: bytes }, { inspect: {} }]);
  return { ...effects, ...state };
}

export class Viewer {
  /** The data that xterm.js emitted as input for the program. */
  typed = "";
  title = "";

  constructor(size, history) {
    this.terminal = new xterm.Terminal({ ...emulationOptions, ...size, scrollback: history, logLevel: "off" });
    configureEmulation(this.terminal);
    this.core = this.terminal._core;
    this.terminal.onData((data) => {
      this.typed += data;
    });
    this.terminal.onTitleChange((title) => {
      this.title = title;
    });
  }

  /** Parses at once, where `terminal.write` would wait for a timer. */
  write(bytes) {
    this.core._inputHandler.parse(Buffer.from(bytes));
    return this;
  }

  /** Applies the `field` of each step, and the resizes between them. */
  play(steps, field) {
    // xterm.js drops some characters when a write ends inside them, so pieces are joined.
    const pieces = [];
    for (const step of steps) {
      if (step[field]) pieces.push(Buffer.from(step[field]));
      if (step.resize) this.write(Buffer.concat(pieces.splice(0))).terminal.resize(step.resize.cols, step.resize.rows);
    }
    return this.write(Buffer.concat(pieces));
  }

  screen() {
    const { active } = this.terminal.buffer;
    const row = (_, y) => active.getLine(active.baseY + y).translateToString();
    return Array.from({ length: this.terminal.rows }, row).map((text) => text.replace(/ +$/, ""));
  }

  /** Returns all terminal state that a user or a program can observe. */
  state({ history = true } = {}) {
    const { buffers, coreService, coreMouseService, _inputHandler } = this.core;
    const { synchronizedOutputMode: _, ...modes } = this.terminal.modes;
    const { cursorStyle, cursorBlink } = coreService.decPrivateModes;
    return {
      normal: this.#lines(buffers.normal, history),
      alternate: this.#lines(buffers.alt, true),
      margins: [buffers.normal, buffers.active].map(({ scrollTop, scrollBottom }) => [scrollTop, scrollBottom]),
      cursor: {
        x: buffers.active.x,
        y: buffers.active.y,
        hidden: coreService.isCursorHidden,
        cursorStyle,
        cursorBlink,
      },
      modes: { ...modes, mouseEncoding: coreMouseService.activeEncoding },
      pen: this.#formatStyle(_inputHandler.getAttrData()),
      title: this.title,
    };
  }

  /** Each line as text, with its styles in braces, a dot for a blank, and an arrow if it continues the one above. */
  #lines(buffer, history) {
    const cell = this.terminal.buffer.active.getNullCell();
    const lines = [];
    for (let y = history ? 0 : buffer.ybase; y < buffer.lines.length; y++) {
      const line = buffer.lines.get(y);
      let text = line.isWrapped ? "↪" : "";
      let style = "";
      for (let x = 0; x < line.length; x += cell.getWidth() || 1) {
        line.loadCell(x, cell);
        // A blank shows only its background.
        const next = cell.getChars()
          ? this.#formatStyle(cell)
          : formatColor("on", cell.getBgColorMode(), cell.getBgColor());
        text += `${next === style ? "" : `{${next}}`}${cell.getChars() || "·"}${cell.getWidth() === 2 ? "_" : ""}`;
        style = next;
      }
      lines.push(text);
    }
    return lines;
  }

  #formatStyle(cell) {
    if (cell.isAttributeDefault()) return "";
    let style = formatColor("in", cell.getFgColorMode(), cell.getFgColor());
    style += formatColor("on", cell.getBgColorMode(), cell.getBgColor());
    for (const flag of FLAGS) if (cell[`is${flag}`]()) style += flag;
    if (cell.isUnderline()) {
      style += `Underline${cell.getUnderlineStyle()}${formatColor("in", cell.getUnderlineColorMode(), cell.getUnderlineColor())}`;
    }
    if (cell.hasExtendedAttrs() && cell.extended.urlId) style += "Link";
    return style;
  }
}

const FLAGS = ["Bold", "Dim", "Italic", "Blink", "Inverse", "Invisible", "Strikethrough", "Overline"];
const formatColor = (name, mode, value) => (mode ? `${name} ${mode >> 24}:${value.toString(16)} ` : "");
