/** Uses of xterm.js's private API for rendering and input. Check them when changing the pinned version. */

import type { Terminal } from "@xterm/xterm";
import { measureGlyphWidth } from "./geometry.ts";
import { type Rgb, THEME_FOREGROUND_COLORS, unpackRgb } from "./theme.ts";

interface WidthCache {
  _fontSize: number;
  _measure(text: string, variant: number): number;
}

interface Color {
  css: string;
}

interface DomRenderer {
  _widthCache: WidthCache;
  _rowFactory: { _selectionStart?: unknown };
  _selectionRenderModel: { clear(): void };
  handleSelectionChanged(start: unknown, ...rest: unknown[]): void;
  _injectCss(colors: { background: Color; ansi: Color[] }): void;
}

interface Core {
  _inputHandler: { _curAttrData: { fg: number; bg: number }; charAttributes(parameters: unknown): boolean };
  coreService: { isCursorHidden: boolean; onUserInput(listener: () => void): unknown };
  _themeService?: { colors: { ansi: Color[] } };
  _renderService: { _renderer: { value: DomRenderer } };
}

/** In the order of the width cache's variants. */
const FONT_STYLES = ["", "bold", "italic", "italic bold"];

const getCore = (terminal: Terminal) => (terminal as unknown as { _core: Core })._core;

export function isCursorVisible(terminal: Terminal): boolean {
  return !getCore(terminal).coreService.isCursorHidden;
}

export function getPaletteColor(terminal: Terminal, index: number): string | undefined {
  return getCore(terminal)._themeService?.colors.ansi[index]?.css;
}

/** Like `onData`, without xterm.js's own replies and focus reports: those are the keeper's to send. */
export function onUserData(terminal: Terminal, listener: (data: string) => void): void {
  let fromUser = false;
  getCore(terminal).coreService.onUserInput(() => {
    fromUser = true;
  });
  terminal.onData((data) => {
    if (fromUser) listener(data);
    fromUser = false;
  });
}

/** The bits of a cell's colour that mark it as 24-bit. */
const TRUE_COLOR_FLAG = 0x3000000;
/** The bits that hold the 24-bit value. */
const RGB_MASK = 0xffffff;

/**
 * Rewrites 24-bit colours as a program sets them. `mapBackground` must be idempotent. Codex explicitly sets the
 * foreground colour that it queried at its start, which is mapped back to the default.
 */
export function mapColors(terminal: Terminal, mapBackground: (color: Rgb) => Rgb): void {
  const handler = getCore(terminal)._inputHandler;
  const { charAttributes } = handler;
  handler.charAttributes = (parameters) => {
    const handled = charAttributes.call(handler, parameters);
    const attributes = handler._curAttrData;
    if (
      (attributes.fg & TRUE_COLOR_FLAG) === TRUE_COLOR_FLAG &&
      THEME_FOREGROUND_COLORS.includes(attributes.fg & RGB_MASK)
    )
      attributes.fg &= ~(TRUE_COLOR_FLAG | RGB_MASK);
    if ((attributes.bg & TRUE_COLOR_FLAG) === TRUE_COLOR_FLAG) {
      const [red, green, blue] = mapBackground(unpackRgb(attributes.bg));
      attributes.bg = (attributes.bg & ~RGB_MASK) | (red << 16) | (green << 8) | blue;
    }
    return handled;
  };
}

let areRenderersOptimized = false;

/**
 * Patches the DOM renderer's prototypes; `terminal` must be open. Unpatched, each renderer forces a layout for every
 * new glyph and adds 768 CSS rules for the same palette, which is half of the load time of nine tiles.
 */
export function optimizeDomRenderers(terminal: Terminal): void {
  if (areRenderersOptimized) return;
  areRenderersOptimized = true;
  const renderer = getCore(terminal)._renderService._renderer.value;

  const cachePrototype: WidthCache = Object.getPrototypeOf(renderer._widthCache);
  cachePrototype._measure = function (text, variant) {
    return measureGlyphWidth(text, `${FONT_STYLES[variant]} ${this._fontSize}px`);
  };

  const rendererPrototype: DomRenderer = Object.getPrototypeOf(renderer);
  const { _injectCss, handleSelectionChanged } = rendererPrototype;
  // Each snapshot clears the selection, which would draw all rows twice more even if there was none.
  rendererPrototype.handleSelectionChanged = function (start, ...rest) {
    // xterm.js keeps a selection that has been cleared, and would draw it again at the next resize.
    if (!start) this._selectionRenderModel.clear();
    if (start || this._rowFactory._selectionStart) handleSelectionChanged.call(this, start, ...rest);
  };
  const paletteStyle = document.head.appendChild(document.createElement("style"));
  let paletteBackground: string | undefined;
  rendererPrototype._injectCss = function (colors) {
    _injectCss.call(this, { ...colors, ansi: [] });
    if (paletteBackground === colors.background.css) return;
    paletteBackground = colors.background.css;
    paletteStyle.textContent = colors.ansi.map(buildPaletteRules).join("");
  };
}

function buildPaletteRules({ css }: Color, index: number): string {
  const foregroundSelector = `.xterm .xterm-rows .xterm-fg-${index}`;
  const backgroundSelector = `.xterm .xterm-bg-${index}`;
  return `${foregroundSelector}{color:${css}}${foregroundSelector}.xterm-dim{color:${css}b0}${backgroundSelector}{background-color:${css}}`;
}
