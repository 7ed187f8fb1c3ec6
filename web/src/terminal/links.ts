/** Handles URLs in the text and OSC 8 links. Both of xterm.js's providers accept only http and https. */

import { WebLinksAddon } from "@xterm/addon-web-links";
import type { Terminal } from "@xterm/xterm";

/** Returns a function that tells whether the mouse is over a link. */
export function handleLinks(terminal: Terminal, element: HTMLElement): () => boolean {
  const handler = {
    activate(click: MouseEvent, url: string) {
      if (click.button === 0 && !terminal.hasSelection()) open(url, "_blank", "noopener,noreferrer");
    },
    // The text of an OSC 8 link is arbitrary, so the tooltip shows its URL.
    hover: (_: MouseEvent, url: string) => element.setAttribute("title", url),
    leave: () => element.removeAttribute("title"),
  };
  terminal.options.linkHandler = handler;
  terminal.loadAddon(new WebLinksAddon(handler.activate, handler));
  return () => element.hasAttribute("title");
}
