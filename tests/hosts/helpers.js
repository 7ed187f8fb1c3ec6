import { Host } from "../support/host.js";
import { test as base } from "../support/index.js";

/** `host` is the machine `build` of `grid`. */
export const test = base.extend({
  host: async ({ grid }, use) => {
    const host = await Host.start();
    try {
      grid.configure(host.entry("build"));
      await use(host);
    } finally {
      host.close();
    }
  },
});

/** Like `grid.start`, but on `host` and with its model server. */
export function startRemoteSession(grid, host, { script, prompt, ...fields } = {}) {
  const text = script ? host.account.model.script(script, prompt) : prompt;
  return grid.start({ host: "build", repo: "~/demo", prompt: text, ...fields });
}

export async function startRemoteShell(grid, host, fields) {
  const session = await startRemoteSession(grid, host, fields);
  await grid.waitForText(session, /^\$/m);
  return session;
}

/** Makes the hub reconnect immediately, without its backoff. */
export const connectHost = (grid, name = "build") => grid.api("POST", `/hosts/${name}/connect`);
