import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Session } from "../api/types";
import { panes } from "./commands";
import { FindBar } from "./FindBar";
import { PADDING_PX } from "./geometry";
import { messages } from "./messages";
import { Overlay } from "./Overlay";
import { isScreenReaderMode, Pane } from "./pane";

interface Props {
  session: Session;
  focused: boolean;
  onFocus?: () => void;
  /** Renders content that overlays the terminal. */
  children?: (pane: Pane) => ComponentChildren;
}

export function TerminalView({ session, focused, onFocus, children }: Props) {
  const root = useRef<HTMLDivElement>(null);
  const frame = useRef<HTMLDivElement>(null);
  const [pane, setPane] = useState<Pane>();
  if (pane) pane.session = session;

  useLayoutEffect(() => {
    if (!root.current || !frame.current) return;
    const newPane = new Pane(session, root.current, frame.current);
    Object.assign(root.current, { terminal: newPane.terminal });
    panes.set(session.id, newPane);
    setPane(newPane);
    return () => {
      if (panes.get(session.id) === newPane) panes.delete(session.id);
      newPane.dispose();
    };
  }, [session.id]);

  useLayoutEffect(() => {
    if (pane) pane.launched.value = session.launched;
  }, [pane, session.launched]);

  const requestKind = session.request?.kind;
  useLayoutEffect(() => pane?.fitter.setRequestKind(requestKind), [pane, requestKind]);

  useLayoutEffect(() => {
    if (focused && !root.current?.matches(":focus-within")) pane?.focus();
  }, [focused, pane]);

  return (
    <div class="terminal-view" ref={root} onFocusIn={onFocus} data-drop-hint={messages.dropHere}>
      <span id={`terminal-${session.id}`} hidden>
        {messages.terminal(session.name)}
      </span>
      {focused && (
        <button
          type="button"
          class="terminal-reader"
          aria-pressed={isScreenReaderMode.value}
          onClick={() => {
            isScreenReaderMode.value = !isScreenReaderMode.value;
          }}
        >
          {messages.screenReader}
        </button>
      )}
      {/* biome-ignore lint/a11y: the keyboard reaches the terminal through its own field */}
      <div
        class="terminal-frame"
        ref={frame}
        tabIndex={-1}
        style={{ "--padding": `${PADDING_PX.y}px ${PADDING_PX.x}px` }}
        onFocus={() => pane?.focus()}
      />
      {pane && pane.findRequestCount.value > 0 && <FindBar pane={pane} />}
      {pane && children?.(pane)}
      {pane && <Overlay pane={pane} />}
    </div>
  );
}
