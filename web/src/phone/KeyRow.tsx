import "./input.css";
import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, CornerDownLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { SessionId } from "../api/types";
import { panes } from "../terminal/commands";
import { isControlLatched } from "../terminal/keyboard";
import { messages } from "./messages";

/** Each arrow key's label, icon, and the final byte of its escape sequence. */
const ARROWS = [
  [messages.left, ArrowLeft, "D"],
  [messages.up, ArrowUp, "A"],
  [messages.down, ArrowDown, "B"],
  [messages.right, ArrowRight, "C"],
] as const;

/** The keys that a soft keyboard lacks. */
export function KeyRow({ id }: { id: SessionId }) {
  const sendKeys = (keys: string) => panes.get(id)?.terminal.input(keys);

  function sendArrowKey(finalByte: string) {
    const isApplicationMode = panes.get(id)?.terminal.modes.applicationCursorKeysMode;
    // The prefix is `CSI 1;5` with Ctrl, else SS3 in application cursor mode, else CSI.
    sendKeys(`\x1b${isControlLatched.value ? "[1;5" : isApplicationMode ? "O" : "["}${finalByte}`);
  }

  function toggleControl() {
    isControlLatched.value = !isControlLatched.value;
    if (isControlLatched.value) panes.get(id)?.startTyping();
  }

  const renderKey = (label: string, onPress: () => void, content: ComponentChildren = label, pressed?: boolean) => (
    <button
      type="button"
      key={label}
      aria-label={label}
      aria-pressed={pressed}
      // Moving the focus to the button would close the soft keyboard.
      onMouseDown={(event) => event.preventDefault()}
      onClick={onPress}
    >
      {content}
    </button>
  );

  return (
    <fieldset class="phone-keys" aria-label={messages.keys}>
      {renderKey("Esc", () => sendKeys("\x1b"))}
      {renderKey("Tab", () => sendKeys("\t"))}
      {renderKey("Shift+Tab", () => sendKeys("\x1b[Z"), "⇧Tab")}
      {renderKey("Ctrl", toggleControl, "Ctrl", isControlLatched.value)}
      {ARROWS.map(([label, Icon, finalByte]) => renderKey(label, () => sendArrowKey(finalByte), <Icon />))}
      {renderKey("Enter", () => sendKeys("\r"), <CornerDownLeft />)}
    </fieldset>
  );
}
