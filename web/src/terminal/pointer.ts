/** The mouse: a drag selects even while the program tracks the mouse, and a click still reaches it. */

import type { Terminal } from "@xterm/xterm";
import { isApple } from "./keyboard";

/** Makes xterm.js select while the mouse is tracked. */
const FORCE_SELECTION_MODIFIERS = isApple ? { altKey: true } : { shiftKey: true };

interface MouseActions {
  isOverLink(): boolean;
  loadHistory(): Promise<boolean>;
  onRelease(): void;
}

function dispatchMouseEvent(terminal: Terminal, type: string, source: MouseEvent, overrides: MouseEventInit): void {
  const { clientX, clientY, detail } = source;
  const event = new MouseEvent(type, { clientX, clientY, detail, bubbles: true, cancelable: true, ...overrides });
  terminal.element?.querySelector(".xterm-screen")?.dispatchEvent(event);
}

export function isTrackingMouse(terminal: Terminal): boolean {
  return terminal.modes.mouseTrackingMode !== "none";
}

/** Returns a function that tells whether the main button is down. */
export function handleMouse(terminal: Terminal, element: HTMLElement, actions: MouseActions): () => boolean {
  let dragController: AbortController | undefined;
  const isFocused = () => document.activeElement === terminal.textarea;

  const extendIntoHistory = async (pointer: MouseEvent) => {
    const loaded = await actions.loadHistory();
    const anchor = terminal.getSelectionPosition()?.end;
    if (!loaded || !dragController || !anchor || isTrackingMouse(terminal)) return;
    // Loading the history ended xterm.js's drag. A synthetic shift-click resumes it.
    terminal.select(anchor.x, anchor.y, 0);
    dispatchMouseEvent(terminal, "mousedown", pointer, { buttons: 1, shiftKey: true });
    dispatchMouseEvent(terminal, "mousemove", pointer, { buttons: 1 });
  };

  const onPress = (downEvent: MouseEvent) => {
    if (!downEvent.isTrusted || downEvent.button !== 0) return;
    const isIntercepted =
      isTrackingMouse(terminal) && !(downEvent.shiftKey || downEvent.altKey || downEvent.ctrlKey || downEvent.metaKey);
    // A click that focuses the tile or dismisses a selection must not also answer a dialog under it.
    const shouldForwardClick = isIntercepted && isFocused() && !terminal.hasSelection() && !actions.isOverLink();
    dragController?.abort();
    dragController = new AbortController();
    const { signal } = dragController;
    if (isIntercepted) {
      downEvent.stopPropagation();
      downEvent.preventDefault();
      terminal.focus();
      dispatchMouseEvent(terminal, "mousedown", downEvent, { buttons: 1, ...FORCE_SELECTION_MODIFIERS });
    }
    const { top } = element.getBoundingClientRect();
    const endDrag = () => {
      dragController?.abort();
      dragController = undefined;
      actions.onRelease();
    };
    const onMove = (moveEvent: MouseEvent) => {
      // A context menu suppresses the `mouseup` event.
      if (moveEvent.buttons === 0) endDrag();
      else if (moveEvent.isTrusted && moveEvent.clientY < top) void extendIntoHistory(moveEvent);
    };
    const onRelease = (upEvent: MouseEvent) => {
      endDrag();
      if (shouldForwardClick && !terminal.hasSelection()) {
        dispatchMouseEvent(terminal, "mousedown", downEvent, { buttons: 1 });
        dispatchMouseEvent(terminal, "mouseup", upEvent, { buttons: 0 });
      }
    };
    addEventListener("mousemove", onMove, { capture: true, signal });
    addEventListener("mouseup", onRelease, { signal });
  };

  element.addEventListener("mousedown", onPress, true);
  // A motion report would clear the selection, and hovering over an unfocused tile must not send input.
  element.querySelector<HTMLElement>(".xterm-screen")?.addEventListener("mousemove", (moveEvent) => {
    if (moveEvent.buttons === 0 && (terminal.hasSelection() || !isFocused())) moveEvent.stopPropagation();
  });
  return () => dragController !== undefined;
}
