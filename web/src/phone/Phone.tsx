// The phone layout: the session list, or the screen of the zoomed session.

import "./touch.css";
import "./phone.css";
import { useSignalEffect } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { stream } from "../api/stream";
import { sessionsLoaded } from "../sessions/store";
import { openPanelKey } from "../view/panel";
import { clearTileFocus, focusedSession, zoomedSessionId } from "../view/tiles";
import { Home } from "./Home";
import { SessionScreen } from "./SessionScreen";

/** If an input has focus, a viewport height below this means that the soft keyboard is open. */
const SHORT_VIEWPORT_THRESHOLD_PX = 640;

/**
 * Copies the visual viewport to CSS variables, because a soft keyboard does not resize the layout viewport and iOS also
 * scrolls it. Returns the cleanup function.
 */
function trackVisualViewport(): () => void {
  const viewport = visualViewport as VisualViewport;
  const { style, dataset } = document.documentElement;
  const applyViewport = () => {
    // Pinch zoom also changes the visual viewport, and is ignored.
    if (viewport.scale > 1.01) return;
    style.setProperty("--visible-top", `${viewport.offsetTop}px`);
    style.setProperty("--visible-height", `${viewport.height}px`);
    dataset.short = String(viewport.height < SHORT_VIEWPORT_THRESHOLD_PX);
  };
  applyViewport();
  viewport.onresize = viewport.onscroll = applyViewport;
  return () => {
    viewport.onresize = viewport.onscroll = null;
  };
}

/** Pushes a history entry while a session is open, so that the system's back gesture returns to the list. */
function useBackGesture() {
  useSignalEffect(() => {
    if (!sessionsLoaded.value) return;
    if (zoomedSessionId.value && !history.state?.open) history.pushState({ open: true }, "");
    if (zoomedSessionId.value) return;
    openPanelKey.value = null;
    if (history.state?.open) history.back();
  });
  useLayoutEffect(() => {
    const onBack = () => history.state?.open || clearTileFocus();
    addEventListener("popstate", onBack);
    return () => removeEventListener("popstate", onBack);
  }, []);
}

export function Phone() {
  useLayoutEffect(trackVisualViewport, []);
  useBackGesture();
  const session = zoomedSessionId.value && focusedSession.value;
  // The list stays mounted, and so keeps its scroll position.
  return (
    <div class="phone" data-stale={stream.status.value !== "open"}>
      <Home isCovered={!!session} />
      {session && <SessionScreen key={session.id} session={session} />}
    </div>
  );
}
