/**
 * Every shortcut starts with this chord. It has no terminal encoding, so agents and shells cannot use it, and browsers
 * do not bind it. The keys after it avoid N, Q, T and W, whose Ctrl chords a page cannot intercept, so Ctrl may stay
 * pressed.
 */
export const LEADER_KEY = "Ctrl+,";

export function isLeaderKey(event: KeyboardEvent): boolean {
  return event.ctrlKey && !event.altKey && !event.metaKey && !event.shiftKey && getKeyName(event) === ",";
}

/** Returns the typed key, or the physical key's name on a layout without Latin letters. */
export function getKeyName({ key, code }: KeyboardEvent): string {
  if (/^[ -~]+$/.test(key)) return key.length === 1 ? key.toLowerCase() : key;
  return code === "Comma" ? "," : code.replace(/^Key|^Digit/, "").toLowerCase();
}

export function Keys({ keys }: { keys: string }) {
  return (
    <span class="keys">
      <kbd>{LEADER_KEY}</kbd>
      <kbd>{keys.toUpperCase()}</kbd>
    </span>
  );
}
