/** Makes xterm.js agree with the keeper's emulator in server/terminal/. Needs no DOM. */

import type { ITerminalOptions, Terminal } from "@xterm/xterm";
import { getCore } from "./core.ts";
import { patchResize } from "./resize.ts";
import { unicodeProvider } from "./width.ts";

/** `scrollback` has to match the keeper's history too. */
export const emulationOptions = { allowProposedApi: true, reflowCursorLine: false } satisfies ITerminalOptions;

export function configureEmulation(terminal: Terminal): void {
  terminal.unicode.register(unicodeProvider);
  terminal.unicode.activeVersion = unicodeProvider.version;
  preserveScrolledLines(terminal);
  patchResize(terminal);
}

/** Inline Codex scrolls finished lines away with CSI S, which xterm.js does not save. */
function preserveScrolledLines(terminal: Terminal): void {
  const core = getCore(terminal);
  terminal.parser.registerCsiHandler({ final: "S" }, ([count]) => {
    const { scrollTop, scrollBottom } = core.buffers.active;
    if (scrollTop > 0) return false;
    for (let remaining = Math.min(Number(count) || 1, scrollBottom + 1); remaining > 0; remaining--) {
      core.scroll(core._inputHandler._eraseAttrData());
    }
    return true;
  });
}
