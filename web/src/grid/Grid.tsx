import "./grid.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import { promptOpen, promptTargets } from "../prompt/targets";
import { sessions, sessionsLoaded } from "../sessions/store";
import { BAR_HEIGHT_PX, GAP_PX } from "../view/layout";
import { focusedSessionId, gridViewport, layout, visibleSessions, zoomedSessionId } from "../view/tiles";
import { EmptyState, NoMatchingSessions } from "./EmptyState";
import { Tile } from "./Tile";

/** Every tile stays mounted here whatever the order, filter or zoom, so its terminal keeps its state. */
export function Grid() {
  const grid = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = grid.current as HTMLElement;
    const measureViewport = () => {
      if (element.offsetWidth > 0) gridViewport.value = { width: element.offsetWidth, height: element.offsetHeight };
    };
    const observer = new ResizeObserver(measureViewport);
    observer.observe(element);
    measureViewport();
    return () => observer.disconnect();
  }, []);

  // Moving an element blurs it, and another client may reorder the grid while the user types.
  const activeElement = document.activeElement;
  useLayoutEffect(() => {
    const hasLostFocus = document.activeElement === document.body && activeElement !== document.body;
    if (hasLostFocus && activeElement instanceof HTMLElement) activeElement.focus();
  });

  const { columns, tileHeight } = layout.value;
  const visibleIds = zoomedSessionId.value
    ? [zoomedSessionId.value]
    : visibleSessions.value.map((session) => session.id);
  const layoutKeys = new Map(visibleIds.map((id, index) => [id, `${index}/${columns}/${tileHeight}`]));
  return (
    <div
      ref={grid}
      class="grid"
      data-selecting={promptOpen.value}
      style={{
        "--columns": columns,
        "--row": `${tileHeight}px`,
        "--gap": `${GAP_PX}px`,
        "--bar": `${BAR_HEIGHT_PX}px`,
      }}
    >
      {sessions.value.map((session) => (
        <Tile
          key={session.id}
          session={session}
          layoutKey={layoutKeys.get(session.id)}
          focused={focusedSessionId.value === session.id}
          zoomed={zoomedSessionId.value === session.id}
          selected={promptTargets.value.includes(session.id)}
        />
      ))}
      {sessionsLoaded.value &&
        visibleIds.length === 0 &&
        (sessions.value.length === 0 ? <EmptyState /> : <NoMatchingSessions />)}
    </div>
  );
}
