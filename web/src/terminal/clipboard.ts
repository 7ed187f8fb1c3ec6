/** Text and files that enter a terminal by paste or drop, and text that a program copies. */

import type { Terminal } from "@xterm/xterm";

const CLIPBOARD_OSC_NUMBER = 52;

/** Strips control characters, so that `text` can neither end the bracketed paste nor send a signal. */
export function pasteText(terminal: Terminal, text: string): void {
  terminal.paste(text.replace(/[^\P{Cc}\t\r\n]/gu, ""));
}

export function handleTransfers(terminal: Terminal, element: HTMLElement, onFiles: (files: File[]) => void): void {
  const handleTransfer = (event: Event, transfer: DataTransfer | null) => {
    if (!transfer) return;
    event.preventDefault();
    event.stopPropagation();
    terminal.focus();
    const text = transfer.getData("text/plain");
    // Office programs add an image of the copied text, which is ignored.
    const isRichText = text !== "" && transfer.types.includes("text/html") && event.type === "paste";
    if (transfer.files.length > 0 && !isRichText) onFiles([...transfer.files]);
    else if (text !== "") pasteText(terminal, text);
  };
  element.addEventListener("paste", (event) => handleTransfer(event, event.clipboardData), true);

  // Other drags, such as a tile's, propagate to the page.
  const isAcceptedDrag = ({ dataTransfer }: DragEvent) =>
    dataTransfer?.types.some((type) => type === "Files" || type === "text/uri-list");
  element.addEventListener("dragover", (event) => {
    if (!isAcceptedDrag(event)) return;
    event.preventDefault();
    element.toggleAttribute("data-dropping", true);
  });
  element.addEventListener("dragleave", () => element.removeAttribute("data-dropping"));
  element.addEventListener("drop", (event) => {
    element.removeAttribute("data-dropping");
    if (isAcceptedDrag(event)) handleTransfer(event, event.dataTransfer);
  });
}

/** Calls `listener` for each OSC 52 write. A read request (`?`) is ignored, like any payload that is not Base64. */
export function onProgramCopy(terminal: Terminal, listener: (text: string) => void): void {
  terminal.parser.registerOscHandler(CLIPBOARD_OSC_NUMBER, (request) => {
    let bytes: string;
    try {
      bytes = atob(request.slice(request.indexOf(";") + 1));
    } catch {
      return true;
    }
    if (bytes !== "") listener(new TextDecoder().decode(convertBinaryStringToBytes(bytes)));
    return true;
  });
}

/** Converts a string with one byte per character. */
export function convertBinaryStringToBytes(binary: string): Uint8Array {
  return Uint8Array.from(binary, (character) => character.charCodeAt(0));
}
