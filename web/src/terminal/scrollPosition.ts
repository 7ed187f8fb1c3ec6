/** Preserves the scroll position across snapshots. xterm.js cannot prepend lines, so a snapshot rebuilds the buffer. */

import type { Terminal } from "@xterm/xterm";

export function isScrolledBack(terminal: Terminal): boolean {
  return terminal.buffer.active.viewportY < terminal.buffer.active.baseY;
}

/** Saves the scroll position and selection, relative to the bottom. Returns a function that restores them. */
export function saveScrollPosition(terminal: Terminal): () => void {
  const { baseY, viewportY } = terminal.buffer.active;
  const range = terminal.getSelectionPosition();
  const text = terminal.getSelection();
  return () => {
    const addedLineCount = terminal.buffer.active.baseY - baseY;
    if (viewportY < baseY) terminal.scrollToLine(viewportY + addedLineCount);
    if (!range || range.start.y + addedLineCount < 0) return;
    const { start, end } = range;
    terminal.select(start.x, start.y + addedLineCount, (end.y - start.y) * terminal.cols + end.x - start.x);
    if (terminal.getSelection() !== text) terminal.clearSelection();
  };
}
