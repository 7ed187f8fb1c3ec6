/**
 * Allocates WebGL contexts. Every terminal starts with the DOM renderer, which loads immediately, is faster than
 * software WebGL, and is the fallback.
 */

import type { Terminal } from "@xterm/xterm";
import type { Font } from "./geometry";

/** A page that exceeds the browser's cap, 16 or on phones 8, loses its oldest contexts. */
const MAX_CONTEXTS = 8;
/** Defers context creation past the first paint, and skips tiles that are visible only during a scroll. */
const REBALANCE_DEBOUNCE_MS = 500;
/** WebGL rounds cell widths down to integer pixels. Glyphs touch if cells shrink by more than this fraction. */
const MAX_GLYPH_SHRINK_RATIO = 0.06;

/** The terminals that could use a context, highest priority first. */
let candidates: Terminal[] = [];
const releaseCallbacks = new Map<Terminal, () => void>();
const failedTerminals = new WeakSet<Terminal>();
let addonModulePromise: Promise<typeof import("@xterm/addon-webgl") | undefined> | undefined;
let rebalanceTimer: number | undefined;

export function isWebglCompatible(font: Font): boolean {
  const width = font.cell.width * devicePixelRatio;
  return (width % 1) / width <= MAX_GLYPH_SHRINK_RATIO;
}

export function setWebglPriority(terminal: Terminal, priority: "high" | "normal" | "none"): void {
  if (priority === "normal" && candidates.includes(terminal)) return;
  candidates = candidates.filter((other) => other !== terminal);
  if (priority === "none") releaseCallbacks.get(terminal)?.();
  else if (priority === "high") candidates.unshift(terminal);
  else candidates.push(terminal);
  clearTimeout(rebalanceTimer);
  rebalanceTimer = setTimeout(rebalanceContexts, REBALANCE_DEBOUNCE_MS);
}

function loseContext(context: WebGL2RenderingContext | null | undefined): void {
  context?.getExtension("WEBGL_lose_context")?.loseContext();
}

function hasHardwareWebgl(): boolean {
  const context = document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  if (!context) return false;
  const info = context.getExtension("WEBGL_debug_renderer_info");
  const name = context.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? context.RENDERER);
  loseContext(context);
  return !/swiftshader|llvmpipe|softpipe|software|basic render/i.test(name);
}

async function rebalanceContexts(): Promise<void> {
  if (candidates.length === 0) return;
  addonModulePromise ??= hasHardwareWebgl() ? import("@xterm/addon-webgl") : Promise.resolve(undefined);
  const webgl = await addonModulePromise;
  if (!webgl) return;
  const selectedTerminals = candidates.filter((terminal) => !failedTerminals.has(terminal)).slice(0, MAX_CONTEXTS);
  for (const [terminal, release] of releaseCallbacks) if (!selectedTerminals.includes(terminal)) release();
  const nextTerminal = selectedTerminals.find((terminal) => !releaseCallbacks.has(terminal));
  if (!nextTerminal) return;
  enableWebgl(nextTerminal, new webgl.WebglAddon());
  // Compiling shaders takes long enough to delay a key, so each terminal gets a task of its own.
  clearTimeout(rebalanceTimer);
  rebalanceTimer = setTimeout(rebalanceContexts);
}

function enableWebgl(terminal: Terminal, renderer: import("@xterm/addon-webgl").WebglAddon): void {
  try {
    terminal.loadAddon(renderer);
  } catch {
    failedTerminals.add(terminal);
    return;
  }
  const canvas = terminal.element?.querySelector<HTMLCanvasElement>(".xterm-screen > canvas:not([class])");
  const release = () => {
    canvas?.removeEventListener("webglcontextlost", onLost);
    releaseCallbacks.delete(terminal);
    renderer.dispose();
    // A context counts against the cap until it is collected or lost.
    loseContext(canvas?.getContext("webgl2"));
  };
  // The addon's own event comes only after three seconds of blank tile.
  const onLost = () => setWebglPriority(terminal, "none");
  canvas?.addEventListener("webglcontextlost", onLost);
  releaseCallbacks.set(terminal, release);
}
