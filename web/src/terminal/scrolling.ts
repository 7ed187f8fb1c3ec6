/** Scrolling by wheel, touch and scrollbar. Fetches the history when it is first needed. */

import type { Terminal } from "@xterm/xterm";
import { isPhone } from "../browser/media";
import { isTrackingMouse } from "./pointer";
import { isScrolledBack } from "./scrollPosition";

function hasScrollableAncestor(element: HTMLElement): boolean {
  const parent = element.parentElement;
  if (!parent) return false;
  const isScrollable =
    parent.scrollHeight > parent.clientHeight && /auto|scroll/.test(getComputedStyle(parent).overflowY);
  return isScrollable || hasScrollableAncestor(parent);
}

/** Dispatches wheel events for a program that handles scrolling itself. A positive `stepCount` scrolls down. */
export function dispatchWheel({ element }: Terminal, stepCount: number, touch?: Touch): void {
  if (!element) return;
  const bounds = element.getBoundingClientRect();
  const { clientX = bounds.left + bounds.width / 2, clientY = bounds.top + bounds.height / 3 } = touch ?? {};
  const eventInit = { clientX, clientY, deltaY: Math.sign(stepCount), deltaMode: WheelEvent.DOM_DELTA_LINE };
  for (let step = 0; step < Math.abs(stepCount); step++) element.dispatchEvent(new WheelEvent("wheel", eventInit));
}

export class ScrollController {
  /** Lines still to scroll once the history has loaded. */
  private pendingLineCount = 0;

  constructor(
    private readonly terminal: Terminal,
    private readonly loadHistory: () => Promise<boolean>,
  ) {}

  scrollUp(lineCount: number): void {
    const loadedLineCount = Math.min(lineCount, this.terminal.buffer.active.viewportY);
    this.terminal.scrollLines(-loadedLineCount);
    this.scrollIntoHistory(lineCount - loadedLineCount);
  }

  addListeners(element: HTMLElement, frame: HTMLElement): void {
    const { terminal } = this;
    const getRowHeight = () => element.clientHeight / terminal.rows;
    const usesScrollback = () => terminal.buffer.active.type === "normal" && !isTrackingMouse(terminal);

    element.addEventListener(
      "wheel",
      (wheel) => {
        // An overflowing grid could not be scrolled if unfocused tiles consumed wheel events.
        if (!frame.matches(":focus-within") && hasScrollableAncestor(frame)) return wheel.stopPropagation();
        if (wheel.deltaY >= 0 || wheel.ctrlKey || !usesScrollback()) return;
        const lineCount = -wheel.deltaY / (wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? getRowHeight() : 1);
        this.scrollIntoHistory(terminal.buffer.active.viewportY === 0 ? lineCount : 0);
      },
      { capture: true, passive: true },
    );
    // Loading in the middle of a drag would change the scrollbar's scale under the pointer.
    element.addEventListener("pointerup", () => isScrolledBack(terminal) && this.scrollIntoHistory(0));

    // xterm.js ignores touch. Tiles without focus leave it to the page, which scrolls the grid.
    let touchY = 0;
    element.addEventListener("touchstart", ({ touches }) => (touchY = touches[0]?.clientY ?? 0), { passive: true });
    element.addEventListener("touchmove", (move) => {
      const [firstTouch, secondTouch] = move.touches;
      if (!firstTouch || secondTouch || !move.cancelable || !(isPhone.peek() || frame.matches(":focus-within"))) return;
      const lineCount = Math.trunc((firstTouch.clientY - touchY) / getRowHeight());
      if (lineCount === 0) return;
      move.preventDefault();
      touchY += lineCount * getRowHeight();
      if (usesScrollback()) return lineCount > 0 ? this.scrollUp(lineCount) : terminal.scrollLines(-lineCount);
      dispatchWheel(terminal, -lineCount, firstTouch);
    });
  }

  private scrollIntoHistory(lineCount: number): void {
    this.pendingLineCount += lineCount;
    void this.loadHistory().then((loaded) => {
      if (loaded) this.terminal.scrollLines(-Math.ceil(this.pendingLineCount));
      this.pendingLineCount = 0;
    });
  }
}
