import "./tile.css";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Session } from "../api/types";
import { TerminalView } from "../terminal/TerminalView";
import { focusedSessionId, isFocusedTileInView, moveTile } from "../view/tiles";
import { StatusLine } from "./StatusLine";
import { TILE_DRAG_TYPE, TileHeader } from "./TileHeader";

interface Props {
  session: Session;
  /** Changes when the tile moves on the screen. A hidden tile has none. */
  layoutKey: string | undefined;
  focused: boolean;
  zoomed: boolean;
  selected: boolean;
}

export function Tile({ session, layoutKey, focused, zoomed, selected }: Props) {
  const tile = useRef<HTMLElement>(null);
  const [isDropTarget, setDropTarget] = useState(false);

  useEffect(() => {
    if (!focused) return;
    const observer = new IntersectionObserver((entries) => {
      isFocusedTileInView.value = entries.at(-1)?.isIntersecting ?? false;
    });
    observer.observe(tile.current as HTMLElement);
    return () => observer.disconnect();
  }, [focused]);

  function onDragOver(event: DragEvent) {
    if (!event.dataTransfer?.types.includes(TILE_DRAG_TYPE)) return;
    event.preventDefault();
    setDropTarget(true);
  }

  function onDrop(event: DragEvent) {
    const draggedId = event.dataTransfer?.getData(TILE_DRAG_TYPE);
    setDropTarget(false);
    if (draggedId && draggedId !== session.id) moveTile(draggedId, session.id);
  }

  return (
    <section
      ref={tile}
      class={`tile state-${session.state}`}
      aria-label={session.name}
      aria-current={focused}
      hidden={layoutKey === undefined}
      data-session={session.id}
      data-state={session.state}
      data-unread={session.unread}
      data-drop-target={isDropTarget}
      onDragOver={onDragOver}
      onDragLeave={() => setDropTarget(false)}
      onDrop={onDrop}
    >
      <TileHeader session={session} zoomed={zoomed} selected={selected} />
      <div class="tile-terminal">
        <TerminalView
          session={session}
          focused={focused}
          onFocus={() => {
            focusedSessionId.value = session.id;
          }}
        />
      </div>
      <StatusLine session={session} layoutKey={layoutKey ?? ""} />
    </section>
  );
}
