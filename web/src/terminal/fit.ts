/** Fits a terminal to its tile: the size to request, the font for the actual size, and the crop (visible region). */

import { signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import type { Request, Size } from "../api/types";
import { isPhone, isTouchDevice } from "../browser/media";
import {
  clipsUnderscore,
  computePhoneTerminalSize,
  computeTerminalSize,
  type Font,
  PADDING_PX,
  type PixelSize,
  selectFont,
} from "./geometry";
import { isCursorVisible } from "./internals";
import { isScrolledBack } from "./scrollPosition";

/** Each size request makes the agent redraw, so intermediate sizes of a layout change are debounced. */
const RESIZE_DEBOUNCE_MS = 100;
/** The time allowed for a size request to take effect, so that the font changes only once. */
const RESIZE_ROUND_TRIP_MS = 60;
/**
 * A run of blank rows that ends at the middle of the crop is a gap, not paragraph spacing, if it exceeds this fraction
 * of the crop's rows.
 */
const MIN_GAP_RATIO = 0.25;
/** An agent's cursor is in its input box, which has a border above and at most this many rows of hints below. */
const MAX_FOOTER_ROWS = 6;
/** The first choice of either agent's dialog. */
const FIRST_CHOICE_PATTERN = /^\s*[❯›]?\s*1\. Yes/;

interface FitterHost {
  isAgent: boolean;
  isSelecting(): boolean;
  onSizeStable(): void;
}

export class TerminalFitter {
  readonly font = signal<Font | undefined>(undefined);
  /** Whether the grid has more columns than a phone can show legibly. */
  readonly isTooWide = signal(false);
  /** The frame size from which terminal size and font are computed. A soft keyboard shrinks only `visibleSize`. */
  private layoutSize: PixelSize | undefined;
  private isSizeStable = false;
  private visibleSize: PixelSize = { width: 0, height: 0 };
  private readonly observer: ResizeObserver;
  private resizeTimer: number | undefined;
  private requestKind: Request["kind"] | undefined;
  /** Whether the crop tracks the input box. Stays false during a selection drag, so that the text does not move. */
  private isTypingCrop = false;
  private cropOffset = { left: 0, top: 0 };

  constructor(
    private readonly terminal: Terminal,
    private readonly frame: HTMLElement,
    private readonly host: FitterHost,
  ) {
    this.observer = new ResizeObserver(([entry]) => entry && this.handleResize(entry.contentRect));
    this.observer.observe(frame);
    terminal.onRender(() => this.updateCrop());
  }

  dispose(): void {
    this.observer.disconnect();
    clearTimeout(this.resizeTimer);
  }

  /** Returns the size to request. A phone requests none unless `hasTyped`, so that viewing does not narrow the PTY. */
  getPreferredSize(hasTyped: boolean): Size | undefined {
    if (!this.layoutSize || !this.isSizeStable) return undefined;
    if (isPhone.peek()) return hasTyped ? computePhoneTerminalSize(this.layoutSize) : undefined;
    return computeTerminalSize(this.layoutSize.width, this.layoutSize.height);
  }

  /** Selects the font for the terminal's current size. */
  updateFont(): void {
    if (!this.layoutSize) return;
    const font = selectFont(this.layoutSize, this.terminal);
    this.terminal.options.fontSize = font.px;
    this.font.value = font;
    // A line height two device pixels below the row height raises the text by one pixel.
    const lineHeight = font.cell.height - (clipsUnderscore(font) ? 2 / devicePixelRatio : 0);
    this.frame.style.setProperty("--line-height", `${lineHeight}px`);
    this.isTooWide.value = isPhone.peek() && this.terminal.cols > computePhoneTerminalSize(this.layoutSize).cols;
    this.updateCrop();
  }

  /** Undoes any scrolling of the crop, whether by the user or by a change of layout. */
  resetCrop(): void {
    this.cropOffset = { left: this.frame.scrollLeft, top: this.frame.scrollTop };
    this.updateCrop();
  }

  setRequestKind(kind: Request["kind"] | undefined): void {
    this.requestKind = kind;
    this.updateCrop();
  }

  /** Moves the crop to the selection. */
  revealSelection(): void {
    const cell = this.font.peek()?.cell;
    const range = this.terminal.getSelectionPosition();
    if (!cell || !range) return;
    const row = range.start.y - this.terminal.buffer.active.viewportY;
    const left = (range.end.x + 2) * cell.width - this.visibleSize.width;
    this.frame.scrollTo(left, row * cell.height - this.visibleSize.height / 2);
  }

  handleResize({ width, height }: PixelSize): void {
    const frameSize = { width, height };
    this.visibleSize = frameSize;
    this.resetCrop();
    if (this.isSoftKeyboardResize(frameSize)) return;
    clearTimeout(this.resizeTimer);
    this.isSizeStable = false;
    if (width === 0 || height === 0) return;
    if (!this.layoutSize) {
      this.layoutSize = frameSize;
      this.updateFont();
    }
    this.resizeTimer = setTimeout(() => {
      this.layoutSize = frameSize;
      this.isSizeStable = true;
      this.host.onSizeStable();
      this.resizeTimer = setTimeout(() => this.updateFont(), RESIZE_ROUND_TRIP_MS);
    }, RESIZE_DEBOUNCE_MS);
  }

  /** On a phone, a request card or a growing prompt input counts too, since it reduces the height in the same way. */
  private isSoftKeyboardResize(frameSize: PixelSize): boolean {
    const isEditing = isPhone.peek() || (isTouchDevice.peek() && document.activeElement?.matches("textarea, input"));
    return (
      Boolean(isEditing) && frameSize.width === this.layoutSize?.width && frameSize.height < this.layoutSize.height
    );
  }

  /**
   * Scrolls to the last rows with text, where dialogs and prompts are, and keeps a visible cursor in view. For an
   * unfocused agent, shows the conversation instead of the input box, and an edit or a plan instead of its choices, for
   * which the tile has buttons.
   */
  updateCrop(): void {
    const cell = this.font.peek()?.cell;
    if (!cell || !this.terminal.element || isScrolledBack(this.terminal)) return;
    const { cursorX, cursorY } = this.terminal.buffer.active;
    const hasCursor = isCursorVisible(this.terminal);
    const rows = Math.floor((this.visibleSize.height - PADDING_PX.y) / cell.height);
    const cols = Math.floor((this.visibleSize.width - PADDING_PX.x) / cell.width);
    const focused = this.frame.matches(":focus-within");
    this.isTypingCrop = focused && (this.isTypingCrop || !this.host.isSelecting());
    let firstRow = 0;
    if (rows < this.terminal.rows) {
      const lastTextRow = this.findLastMatchingRow(this.terminal.rows);
      firstRow = lastTextRow + 1 - rows;
      if (hasCursor) firstRow = Math.min(Math.max(firstRow, cursorY + 1 - rows), cursorY);
      const isPassive = !isPhone.peek() && !this.isTypingCrop;
      if (isPassive && (this.requestKind === "edit" || this.requestKind === "plan")) {
        const firstChoiceRow = this.findLastMatchingRow(this.terminal.rows, FIRST_CHOICE_PATTERN);
        if (firstChoiceRow > 0) firstRow = firstChoiceRow - this.visibleSize.height / cell.height;
      } else if (isPassive && !this.requestKind) {
        const atInputBox = this.host.isAgent && lastTextRow > cursorY && lastTextRow <= cursorY + MAX_FOOTER_ROWS;
        firstRow = this.skipBlankGap(atInputBox ? this.findLastMatchingRow(cursorY - 1) + 1 - rows : firstRow, rows);
      }
    }
    const tracksCursor = hasCursor && cols < this.terminal.cols && this.isTypingCrop;
    const left = tracksCursor ? Math.max(cursorX + 2 - cols, 0) * cell.width : 0;
    const top = firstRow > 0 ? firstRow * cell.height + PADDING_PX.y : 0;
    this.frame.toggleAttribute("data-cropped", top > 0);
    if (left === this.cropOffset.left && top === this.cropOffset.top) return;
    this.cropOffset = { left, top };
    this.frame.scrollTo(left, top);
  }

  /** Returns a first row that shows the conversation if a gap separates it from the input box, else `firstRow`. */
  private skipBlankGap(firstRow: number, rows: number): number {
    const minGapRows = Math.ceil(rows * MIN_GAP_RATIO);
    const middleRow = firstRow + Math.floor(rows / 2);
    const lastTextRow = this.findLastMatchingRow(middleRow);
    return middleRow - lastTextRow > minGapRows ? Math.min(lastTextRow + 2 - rows, firstRow) : firstRow;
  }

  private findLastMatchingRow(endRow: number, pattern = /\S/): number {
    const buffer = this.terminal.buffer.active;
    const getRowText = (row: number) => buffer.getLine(buffer.baseY + row)?.translateToString();
    let row = Math.max(endRow - 1, 0);
    while (row > 0 && !pattern.test(getRowText(row) ?? "")) row -= 1;
    return row;
  }
}
