import type { PixelSize } from "../terminal/geometry";

/** Pixels between tiles and around them. */
export const GAP_PX = 6;
/** Pixels of a tile's header and of its status line. */
export const BAR_HEIGHT_PX = 28;

/** The grid scrolls if it has more tiles than this, or if fitting them would make them smaller than `MIN_TILE_SIZE`. */
const MAX_FITTED_TILES = 30;
const MIN_TILE_SIZE: PixelSize = { width: 200, height: 110 };
/** The width of an 80x24 terminal divided by its height, in pixels. */
const TERMINAL_ASPECT_RATIO = 1.6;
/**
 * Minimum tile widths, in order of preference. Below 400, the font for 80 columns is under 8 px. Below 352, lines are
 * cropped.
 */
const MIN_LEGIBLE_TILE_WIDTHS_PX = [400, 352];
/** The minimum tile height at which an agent's permission prompt fits in its terminal in a legible font. */
const MIN_LEGIBLE_TILE_HEIGHT_PX = 186;

export interface GridLayout {
  columns: number;
  tileWidth: number;
  tileHeight: number;
}

/**
 * Returns the column count and tile size that give `tileCount` uncropped terminals the largest font, with few empty
 * cells. If that font is illegible, prefers wider tiles that show fewer rows.
 */
export function computeLayout(tileCount: number, viewport: PixelSize): GridLayout {
  const fittedCount = Math.min(Math.max(tileCount, 1), MAX_FITTED_TILES);
  const { width, height } = viewport;
  const divideLength = (length: number, partCount: number) => Math.floor((length - GAP_PX) / partCount - GAP_PX);
  const maxColumns = Math.max(1, Math.min(fittedCount, Math.floor((width - GAP_PX) / (MIN_TILE_SIZE.width + GAP_PX))));
  const candidates = Array.from({ length: maxColumns }, (_, index) => {
    const columns = index + 1;
    const rows = Math.ceil(fittedCount / columns);
    const tile = { width: divideLength(width, columns), height: divideLength(height, rows) };
    // The font size is proportional to this height.
    const uncroppedTerminalHeight = Math.min(tile.width / TERMINAL_ASPECT_RATIO, tile.height - BAR_HEIGHT_PX);
    return { columns, tile, score: uncroppedTerminalHeight * (fittedCount / (columns * rows)) };
  });
  const bestUncropped = candidates.reduce((best, next) => (next.score > best.score ? next : best));
  const findWithMinWidth = (width: number) =>
    bestUncropped.tile.width >= width
      ? bestUncropped
      : candidates.findLast(({ tile }) => tile.width >= width && tile.height >= MIN_LEGIBLE_TILE_HEIGHT_PX);
  const { columns, tile } = MIN_LEGIBLE_TILE_WIDTHS_PX.map(findWithMinWidth).find(Boolean) ?? bestUncropped;
  return { columns, tileWidth: tile.width, tileHeight: Math.max(tile.height, MIN_TILE_SIZE.height) };
}
