/** The key code of any key that an input method has consumed. */
export const IME_KEY_CODE = 229;
/** Two events this close together come from one key press. */
const SAME_PRESS_WINDOW_MS = 10;

let confirmingKeySeen = false;
let confirmedAt = Number.NEGATIVE_INFINITY;

/** Records when compositions end, for `isImeEvent`. Must start before other key listeners are added. */
export function startImeTracking() {
  addEventListener(
    "keydown",
    (event) => {
      confirmingKeySeen = event.isComposing && (event.key === "Enter" || event.code === "Enter");
    },
    true,
  );

  addEventListener(
    "compositionend",
    (event) => {
      if (!confirmingKeySeen) confirmedAt = event.timeStamp;
    },
    true,
  );
}

/**
 * Whether this key belongs to an input method, so that no shortcut or submit handler may act on it.
 * Safari ends the composition before the keydown of the confirming Enter, so `isComposing` is not enough.
 */
export function isImeEvent(event: KeyboardEvent): boolean {
  return (
    event.isComposing ||
    event.keyCode === IME_KEY_CODE ||
    (event.key === "Enter" && Math.abs(event.timeStamp - confirmedAt) < SAME_PRESS_WINDOW_MS)
  );
}
