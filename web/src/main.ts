/** The entry point. Signs in and connects the stream while `page.tsx` is still being fetched and compiled. */

import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/overlays.css";
import { token } from "./api/http";
import { stream } from "./api/stream";
import { startStorageSync } from "./browser/storedSignal";
import { signInFromLink } from "./signin/signIn";

startStorageSync();
stream.startHeartbeat();
signInFromLink();
addEventListener("hashchange", signInFromLink);
token.subscribe((value) => {
  if (value) stream.connect(value);
});
void import("./page");
