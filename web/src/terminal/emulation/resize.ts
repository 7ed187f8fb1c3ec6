/** Patches the invalid states that a resize can cause in xterm.js, which no snapshot could reproduce. */

import type { Terminal } from "@xterm/xterm";
import { type Buffer, getCore, type Line, type Lines } from "./core.ts";

/** All terminals share the prototypes, so each is patched only once. */
const patchedClasses = new WeakSet<object>();

export function patchResize(terminal: Terminal): void {
  const core = getCore(terminal);
  const { lines } = core.buffers.normal;
  if (!patchedClasses.has(lines.constructor)) {
    patchedClasses.add(lines.constructor);
    patchNegativeIndex(Object.getPrototypeOf(lines));
    patchCopyCells(Object.getPrototypeOf(lines.get(0)));
  }
  terminal.onResize(({ cols, rows }) => {
    const { normal, alt } = core.buffers;
    // While hidden, the alternate screen keeps its old height, which would become scrollback.
    alt.lines.maxLength = rows;
    truncateLines(normal, cols);
    truncateLines(alt, cols);
    alignViewportToEnd(normal, rows);
    core._inputHandler._parser.precedingJoinState = 0;
  });
}

/** The alternate screen keeps cells past the edge, and either screen keeps half of a wide character. */
function truncateLines(buffer: Buffer, cols: number): void {
  const blank = buffer.getNullCell();
  for (let index = 0; index < buffer.lines.length; index++) {
    const line = buffer.lines.get(index);
    line.resize(cols, blank);
    if (line.getWidth(cols - 1) === 2) line.setCell(cols - 1, blank);
  }
}

/** Narrowing can leave the screen off the end of the buffer. */
function alignViewportToEnd(buffer: Buffer, rows: number): void {
  while (buffer.lines.length < rows) buffer.lines.push(buffer.getBlankLine());
  const top = buffer.lines.length - rows;
  buffer.ydisp = buffer.ydisp === buffer.ybase ? top : Math.min(buffer.ydisp, top);
  buffer.ybase = top;
}

/** Narrowing with full scrollback writes to negative indexes, which wrap around to the end of the ring buffer. */
function patchNegativeIndex(prototype: Lines): void {
  const { set } = prototype;
  prototype.set = function (this: Lines, index, line) {
    if (index >= 0) set.call(this, index, line);
  };
}

/** Reflow copies the grapheme clusters of the entire rest of a line, overwriting those of cells outside the range. */
function patchCopyCells(prototype: Line): void {
  const { copyCellsFrom } = prototype;
  prototype.copyCellsFrom = function (this: Line, source, from, to, length, backwards) {
    const clusters = { ...this._combined };
    for (const [column, text] of Object.entries(source._combined)) {
      const offset = Number(column) - from;
      if (offset >= 0 && offset < length) clusters[to + offset] = text;
    }
    copyCellsFrom.call(this, source, from, to, length, backwards);
    this._combined = clusters;
  };
}
