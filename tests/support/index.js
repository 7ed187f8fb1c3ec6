// What a spec imports.
import { writeFile } from "node:fs/promises";
import { test as base, expect as baseExpect } from "@playwright/test";
import { ServerClock } from "./clock.js";
import { TestServer } from "./grid.js";
import { POLL_INTERVAL_MS } from "./wait.js";

export { getTile, getTileText, openForm, submitForm, waitForTileText } from "./page.js";
export { runInShell, startShell } from "./shell.js";
export { openTerminal } from "./terminal.js";
export { waitForText, waitUntil } from "./wait.js";

/** Playwright's `expect.poll` backs off from 100 ms to 1 s, and its configuration has no setting for that. */
const poll = (probe, options) => baseExpect.poll(probe, { intervals: [POLL_INTERVAL_MS], ...options });

export const expect = new Proxy(baseExpect, { get: (target, name) => (name === "poll" ? poll : target[name]) });

async function attachArtifacts(grid, testInfo) {
  const attach = async (name, body) => {
    const path = testInfo.outputPath(name);
    await writeFile(path, body);
    await testInfo.attach(name, { path });
  };
  await attach("server.log", grid.log);
  for (const id of grid.listStoredSessionIds()) {
    await attach(`${id}-events.jsonl`, grid.events({ id }));
    await attach(`${id}-screen.txt`, await grid.screen({ id }).catch(String));
  }
}

export const test = base.extend({
  gridOptions: [{}, { option: true }],
  grid: async ({ gridOptions }, use, testInfo) => {
    const grid = await TestServer.start(gridOptions);
    try {
      await use(grid);
      if (testInfo.status !== testInfo.expectedStatus) await attachArtifacts(grid, testInfo);
    } finally {
      grid.close();
    }
  },
  clock: async ({ grid }, use) => {
    const clock = new ServerClock(grid);
    await use(clock);
    clock.close();
  },
});
