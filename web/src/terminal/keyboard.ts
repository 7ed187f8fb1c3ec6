/** The keys that xterm.js would handle differently from a native terminal. */

import { signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import { IME_KEY_CODE, isImeEvent } from "../browser/ime";
import { getKeyName } from "../ui/Keys";

export const isApple = /Mac|iPhone|iPad/.test(navigator.platform);
/** The modifiers of a terminal's own shortcuts, which no program can receive. */
const SHORTCUT_MODIFIERS = isApple ? "meta" : "ctrl+shift";

/** Whether Ctrl is latched in the phone's key row. It applies to the next key only. */
export const isControlLatched = signal(false);

export function applyLatchedControl(keys: string): string {
  if (!isControlLatched.peek()) return keys;
  isControlLatched.value = false;
  return /^[ @-_a-z]$/.test(keys) ? String.fromCharCode(keys.charCodeAt(0) & 0x1f) : keys;
}

interface KeyActions {
  /** Whether Ctrl+V is a command to the program, as in vim, and not a paste. */
  shouldForwardControlV(): boolean;
  find(): void;
  selectAll(): void;
  scrollUp(lines: number): void;
}

function formatChord(event: KeyboardEvent): string {
  const modifiers = [
    event.ctrlKey && "ctrl",
    event.altKey && "alt",
    event.metaKey && "meta",
    event.shiftKey && "shift",
  ];
  return [...modifiers, getKeyName(event).toLowerCase()].filter(Boolean).join("+");
}

export function handleKeys(terminal: Terminal, actions: KeyActions): void {
  const copySelection = () => {
    // Unlike `navigator.clipboard`, this also works on a page served over plain HTTP.
    document.execCommand("copy");
    terminal.clearSelection();
  };

  const findAction = (chord: string): (() => void) | undefined => {
    // Both agents take a line feed as a new line, and any other program takes it as Enter.
    if (chord === "shift+enter") return () => terminal.input("\n");
    if (chord === "shift+pageup") return () => actions.scrollUp(terminal.rows - 1);
    if (chord === `${SHORTCUT_MODIFIERS}+a`) return actions.selectAll;
    if (chord === `${SHORTCUT_MODIFIERS}+f`) return actions.find;
    if (isApple) return undefined;
    if (chord === "ctrl+shift+c" || (chord === "ctrl+c" && terminal.hasSelection())) return copySelection;
    return undefined;
  };

  terminal.attachCustomKeyEventHandler((event) => {
    if (event.type !== "keydown") return true;
    if (isImeEvent(event)) {
      // xterm.js knows the input method's key code, but would submit on a confirming Enter without it.
      if (event.keyCode === IME_KEY_CODE) return true;
      if (!event.isComposing) event.preventDefault();
      return false;
    }
    const chord = formatChord(event);
    if (chord === "ctrl+v" && !isApple) return actions.shouldForwardControlV();
    const action = findAction(chord);
    if (!action) return true;
    event.preventDefault();
    action();
    return false;
  });
}
