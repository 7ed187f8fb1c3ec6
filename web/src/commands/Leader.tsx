import "./commands.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isImeEvent } from "../browser/ime";
import { activeDialog } from "../ui/Dialog";
import { getKeyName, isLeaderKey } from "../ui/Keys";
import {
  type Direction,
  findAdjacentSession,
  findTileElement,
  focusedSession,
  focusTile,
  moveTile,
  visibleSessions,
} from "../view/tiles";
import { KeyList } from "./Help";
import { commandLabels } from "./messages";
import { pageActions } from "./pageActions";
import { getTileActions, TILE_SHORTCUT_KEYS } from "./tileActions";

const MODIFIERS = ["Control", "Shift", "Alt", "Meta", "AltGraph", "CapsLock"];

const isDirection = (key: string): key is Direction => key.startsWith("Arrow");

function moveInDirection(direction: Direction, shouldReorder: boolean) {
  const sourceSession = focusedSession.value;
  const targetSession = sourceSession ? findAdjacentSession(sourceSession.id, direction) : visibleSessions.value[0];
  if (!targetSession) return;
  if (sourceSession && shouldReorder) moveTile(sourceSession.id, targetSession.id);
  else focusTile(targetSession.id);
}

function runShortcut(key: string) {
  const numberedSession = visibleSessions.value[Number(key) - 1];
  if (numberedSession) return focusTile(numberedSession.id);
  const session = focusedSession.value ?? visibleSessions.value[0];
  if (session && key === TILE_SHORTCUT_KEYS.menu) {
    const button = findTileElement(session.id)?.querySelector<HTMLElement>("[aria-haspopup=menu]");
    button?.focus();
    return button?.click();
  }
  [...Object.values(pageActions), ...(session ? getTileActions(session) : [])]
    .find((action) => action.key === key)
    ?.run();
}

/** Captures the leader key before any terminal does, and lists the keys that may follow it. */
export function Leader() {
  const popoverRef = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const popover = popoverRef.current as HTMLElement;
    /** Whether Ctrl has stayed down since an arrow followed the leader. */
    let isRepeatingArrows = false;

    function onKeyDown(event: KeyboardEvent) {
      if (event.key === "Control" && !event.repeat) isRepeatingArrows = false;
      if (activeDialog.value || MODIFIERS.includes(event.key)) return;
      const key = getKeyName(event);
      const isLeaderActive = popover.matches(":popover-open");
      isRepeatingArrows = (isLeaderActive || isRepeatingArrows) && event.ctrlKey && isDirection(key);
      if (!isLeaderActive && !isRepeatingArrows && (!isLeaderKey(event) || isImeEvent(event))) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      // The popover takes the focus, so that no IME consumes the next key, and restores it on closing.
      if (isLeaderKey(event)) return event.repeat || popover.togglePopover();
      popover.hidePopover();
      if (isDirection(key)) moveInDirection(key, event.shiftKey);
      else runShortcut(key);
    }

    addEventListener("keydown", onKeyDown, { capture: true });
    return () => removeEventListener("keydown", onKeyDown, { capture: true });
  }, []);

  return (
    <div
      ref={popoverRef}
      class="leader floating"
      popover="auto"
      role="dialog"
      aria-label={commandLabels.help}
      tabIndex={-1}
      autofocus
    >
      <KeyList pageActions={Object.values(pageActions)} />
    </div>
  );
}
