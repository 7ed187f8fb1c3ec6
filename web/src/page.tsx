/** Starts the stores and renders the page. No other module, except `main.ts`, starts anything when it is imported. */

import { effect } from "@preact/signals";
import { render } from "preact";
import { App, startLayoutSelection } from "./App";
import { startAlerts } from "./alerts/alerts";
import { stream } from "./api/stream";
import { language } from "./browser/i18n";
import { startImeTracking } from "./browser/ime";
import { startMediaTracking } from "./browser/media";
import { isDarkTheme, startThemeSync } from "./browser/theme";
import { startVisibilityTracking } from "./browser/visibility";
import { suppressKeyRepeatAfterFocusChange } from "./commands/keyRepeat";
import { startHostStore } from "./hosts/store";
import { startSessionStore } from "./sessions/store";
import { startChannelRouting } from "./terminal/channel";
import { getTerminalColors } from "./terminal/theme";
import { startUnreadableStore } from "./toolbar/UnreadableWarning";

/** Sends the terminal colours on each connection and each change of theme. */
function startColorReporting() {
  effect(() => {
    if (stream.status.value === "open") stream.send({ type: "colors", colors: getTerminalColors(isDarkTheme.value) });
  });
}

// 1. Browser state, which the first render reads.
document.documentElement.lang = language;
startMediaTracking();
startVisibilityTracking();
startThemeSync();
startLayoutSelection();

// 2. Key listeners. They run in this order, and before those that components add.
startImeTracking();
suppressKeyRepeatAfterFocusChange();

// 3. The stores that the stream updates. Hosts come first, because a session's view reads its host.
startHostStore();
startSessionStore();
startUnreadableStore();
startChannelRouting();

// 4. Effects that read the stores.
startColorReporting();
startAlerts();

// 5. The first render, and then the messages that arrived since `main.ts` connected.
render(<App />, document.body);
stream.flushBufferedMessages();
