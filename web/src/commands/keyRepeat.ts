/**
 * Drops auto-repeated keys whose target differs from that of the first press. Otherwise a held Enter or Esc that closes
 * a dialog would repeat into the terminal that gets the focus, and approve or deny its request.
 */
export function suppressKeyRepeatAfterFocusChange() {
  let initialTarget: EventTarget | null = null;
  const onKeyDown = (event: KeyboardEvent) => {
    if (!event.repeat) initialTarget = event.target;
    if (event.target === initialTarget || event.key === "Tab" || event.key.startsWith("Arrow")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("keydown", onKeyDown, { capture: true });
}
