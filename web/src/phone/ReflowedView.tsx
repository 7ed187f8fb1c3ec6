import "./reflowedView.css";
import { ChevronDown, ChevronUp } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isDarkTheme } from "../browser/theme";
import type { Pane } from "../terminal/pane";
import { isTrackingMouse } from "../terminal/pointer";
import { dispatchWheel } from "../terminal/scrolling";
import { messages } from "./messages";
import { buildParagraphs, type Paragraph } from "./paragraphs";

/** The number of history rows that each click on "Earlier output" adds. */
const HISTORY_PAGE_ROWS = 300;
const REDRAW_INTERVAL_MS = 100;
/** Padding that right-aligns or spreads text on a wide screen. */
const LONG_SPACE_RUN = / {12,}/g;

/** Overlays a terminal that is too wide for a phone with its reflowed text, so that viewing it needs no PTY resize. */
export function ReflowedView({ pane }: { pane: Pane }) {
  const { terminal } = pane;
  const [historyRowCount, setHistoryRowCount] = useState(HISTORY_PAGE_ROWS);
  const [paragraphs, setParagraphs] = useState<Paragraph[]>([]);
  const root = useRef<HTMLElement>(null);
  const isTooWide = pane.fitter.isTooWide.value;

  useLayoutEffect(() => {
    if (!isTooWide) return;
    let timer: number | undefined;
    const updateParagraphs = () => {
      timer = undefined;
      const selection = getSelection();
      if (selection?.isCollapsed === false && root.current?.contains(selection.anchorNode)) scheduleUpdate();
      else setParagraphs(buildParagraphs(terminal, terminal.rows + historyRowCount));
    };
    const scheduleUpdate = () => {
      timer ??= setTimeout(updateParagraphs, REDRAW_INTERVAL_MS);
    };
    const listener = terminal.onWriteParsed(scheduleUpdate);
    updateParagraphs();
    return () => {
      listener.dispose();
      clearTimeout(timer);
    };
  }, [isTooWide, historyRowCount, isDarkTheme.value]);

  if (!isTooWide) return null;
  // A full-screen program manages its own history, and scrolls it on wheel events.
  const isMouseTracked = isTrackingMouse(terminal);
  const wheelStepCount = Math.ceil(terminal.rows / 6);
  function showEarlierOutput() {
    if (isMouseTracked) dispatchWheel(terminal, -wheelStepCount);
    else
      pane.frameWriter
        .loadHistory()
        .then(() => setHistoryRowCount(Math.min(historyRowCount + HISTORY_PAGE_ROWS, terminal.buffer.active.length)));
  }
  return (
    <section ref={root} class="reader" aria-label={messages.screen}>
      <div>
        <div class="reader-steps">
          <button type="button" class="chip" onClick={showEarlierOutput}>
            <ChevronUp />
            {messages.earlier}
          </button>
          {isMouseTracked && (
            <button type="button" class="chip" onClick={() => dispatchWheel(terminal, wheelStepCount)}>
              <ChevronDown />
              {messages.later}
            </button>
          )}
        </div>
        {paragraphs.map(({ runs, indent, isRule }, index) => (
          <p key={index} data-rule={isRule} style={{ "--indent": `${indent}ch` }}>
            {runs.map(({ text, classes, color, background }, index) => (
              <span key={index} class={classes} style={{ "--color": color, "--fill": background }}>
                {text.replace(LONG_SPACE_RUN, "    ")}
              </span>
            ))}
          </p>
        ))}
      </div>
    </section>
  );
}
