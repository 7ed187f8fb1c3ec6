/** Handles ArrowUp and ArrowDown in a list that wraps around. Returns the new index, or null for other keys. */
export function getNextIndex(event: KeyboardEvent, index: number, length: number): number | null {
  if (length === 0 || (event.key !== "ArrowDown" && event.key !== "ArrowUp")) return null;
  event.preventDefault();
  return event.key === "ArrowDown" ? (index + 1) % length : (index <= 0 ? length : index) - 1;
}
