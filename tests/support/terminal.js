import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { waitForText } from "./wait.js";

/** A user's plain terminal with a shell in it, simulated by a tmux server that is separate from agentgrid's. */
export async function openTerminal(grid, { cols = 100, rows = 30 } = {}) {
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", join(grid.root, "terminal"), ...args], {
      cwd: grid.repo,
      env: grid.env,
      encoding: "utf8",
    }).trimEnd();
  tmux("new-session", "-d", "-x", `${cols}`, "-y", `${rows}`, "env", "-u", "TMUX", "-u", "TMUX_PANE", "bash");
  const terminal = {
    tmux,
    type: (keys) => tmux("send-keys", "-H", ...Buffer.from(keys).toString("hex").match(/../g)),
    text: () => tmux("capture-pane", "-pJ"),
    waitForText: (pattern) => waitForText(terminal.text, pattern),
  };
  await terminal.waitForText("$");
  return terminal;
}
