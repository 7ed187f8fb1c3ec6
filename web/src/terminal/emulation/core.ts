/** The private parts of xterm.js that emulation needs. Its version is pinned, and tests/emulator/ uses them all. */

import type { Terminal } from "@xterm/xterm";

export interface Line {
  /** The text of each cell that holds several code points, by column. */
  _combined: Record<number, string>;
  getWidth(column: number): number;
  setCell(column: number, cell: unknown): void;
  resize(cols: number, fill: unknown): void;
  copyCellsFrom(source: Line, from: number, to: number, length: number, backwards: boolean): void;
}

export interface Lines {
  length: number;
  maxLength: number;
  get(index: number): Line;
  set(index: number, line: Line): void;
  push(line: Line): void;
}

export interface Buffer {
  lines: Lines;
  /** The index in `lines` of the screen's first row. */
  ybase: number;
  /** The index in `lines` of the viewport's first row. Less than `ybase` while scrolled back. */
  ydisp: number;
  scrollTop: number;
  scrollBottom: number;
  getNullCell(): unknown;
  getBlankLine(): Line;
}

interface Core {
  buffers: { active: Buffer; normal: Buffer; alt: Buffer };
  scroll(fill: unknown): void;
  _inputHandler: { _eraseAttrData(): unknown; _parser: { precedingJoinState: number } };
}

export function getCore(terminal: Terminal): Core {
  return (terminal as unknown as { _core: Core })._core;
}
