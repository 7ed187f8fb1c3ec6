/** Computes the font and the terminal size that fit an area of the page. */

import type { Size } from "../api/types";

export const FONT_FAMILY = [
  'ui-monospace, "SF Mono", Menlo, "Cascadia Mono", Consolas, "JetBrains Mono", "DejaVu Sans Mono"',
  '"Liberation Mono", "Hiragino Sans", "BIZ UDGothic", "Noto Sans Mono CJK JP", monospace',
].join(", ");

/** Space between the tile's edge and the text. */
export const PADDING_PX = { x: 6, y: 4 };

/**
 * Font sizes. Below `minForHeight`, top rows are cropped instead; the font shrinks to `min` only to fit all columns and
 * `DIALOG_ROW_COUNT`.
 */
const FONT_SIZE_PX = { full: 13, minForHeight: 10, min: 7, step: 0.25 };
/** The bottom rows in which both agents put a command and the choices for it. */
const DIALOG_ROW_COUNT = 13;
/** The minimum size for the dialogs of both agents. */
const MIN_TERMINAL_SIZE: Size = { cols: 80, rows: 24 };
/** Extra columns that one font step can produce. They are ignored, or every agent would redraw when the inbox opens. */
const COLUMN_TOLERANCE = 3;
const MAX_TERMINAL_SIZE: Size = { cols: 1000, rows: 500 };

export interface PixelSize {
  width: number;
  height: number;
}

export interface Font {
  px: number;
  cell: PixelSize;
}

let measureContext: OffscreenCanvasRenderingContext2D | undefined;
const glyphSizeCache = new Map<number, PixelSize>();
let measureContextFont = "";

function measureText(text: string, font: string): TextMetrics {
  measureContext ??= new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;
  if (font !== measureContextFont) measureContext.font = `${font} ${FONT_FAMILY}`;
  measureContextFont = font;
  return measureContext.measureText(text);
}

/** `font` is a CSS style and size, such as `bold 13px`. */
export function measureGlyphWidth(text: string, font: string): number {
  return measureText(text, font).width;
}

/** Measures as xterm.js does, so that the size is known before a terminal exists. */
function measureFont(px: number): Font {
  let glyph = glyphSizeCache.get(px);
  if (!glyph) {
    const metrics = measureText("W", `${px}px`);
    glyph = { width: metrics.width, height: metrics.fontBoundingBoxAscent + metrics.fontBoundingBoxDescent };
    glyphSizeCache.set(px, glyph);
  }
  return { px, cell: { width: glyph.width, height: Math.ceil(glyph.height * devicePixelRatio) / devicePixelRatio } };
}

/** Whether the underscore extends below the line box at this font size, where the row would clip it. */
export function clipsUnderscore({ px }: Font): boolean {
  const { actualBoundingBoxDescent, fontBoundingBoxDescent } = measureText("_", `${px * devicePixelRatio}px`);
  return actualBoundingBoxDescent > fontBoundingBoxDescent;
}

/**
 * Returns the font nearest `FONT_SIZE_PX.full` whose cell width is an integer in device pixels, since WebGL rounds it
 * down.
 */
function getFullSizeFont(): Font {
  const devicePixels = measureFont(FONT_SIZE_PX.full).cell.width * devicePixelRatio;
  // The font size is rounded up to a multiple of 1/50 px.
  return measureFont(Math.ceil((FONT_SIZE_PX.full * Math.round(devicePixels) * 50) / devicePixels) / 50);
}

function countCells(availableSize: PixelSize, { cell }: Font): Size {
  return {
    cols: Math.floor((availableSize.width - 2 * PADDING_PX.x) / cell.width),
    rows: Math.floor((availableSize.height - 2 * PADDING_PX.y) / cell.height),
  };
}

/** The largest font that shows this grid in `availableSize`. A grid too large for the smallest font is cropped. */
export function selectFont(availableSize: PixelSize, grid: Size): Font {
  let font = getFullSizeFont();
  for (;;) {
    const capacity = countCells(availableSize, font);
    const rows = font.px > FONT_SIZE_PX.minForHeight ? grid.rows : Math.min(grid.rows, DIALOG_ROW_COUNT);
    if ((capacity.cols >= grid.cols && capacity.rows >= rows) || font.px <= FONT_SIZE_PX.min) return font;
    font = measureFont((Math.ceil(font.px / FONT_SIZE_PX.step) - 1) * FONT_SIZE_PX.step);
  }
}

function clampSize(size: Size, minSize: Size): Size {
  return {
    cols: Math.min(Math.max(size.cols, minSize.cols), MAX_TERMINAL_SIZE.cols),
    rows: Math.min(Math.max(size.rows, minSize.rows), MAX_TERMINAL_SIZE.rows),
  };
}

/** The size that a tile requests. It does not depend on focus, so a click causes no redraw. */
export function computeTerminalSize(width: number, height: number): Size {
  const availableSize = { width, height };
  const { cols, rows } = countCells(availableSize, selectFont(availableSize, MIN_TERMINAL_SIZE));
  return clampSize(
    { cols: cols > MIN_TERMINAL_SIZE.cols + COLUMN_TOLERANCE ? cols : MIN_TERMINAL_SIZE.cols, rows },
    MIN_TERMINAL_SIZE,
  );
}

/** The size for typing on a phone, where 80 columns cannot be read. */
export function computePhoneTerminalSize(availableSize: PixelSize): Size {
  return clampSize(countCells(availableSize, selectFont(availableSize, { cols: 50, rows: 1 })), { cols: 40, rows: 12 });
}
