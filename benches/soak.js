// The full-size soak test: `node benches/soak.js [churn] [load]`, after tests/run. It fails on a leak.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { loadavg } from "node:os";
import {
  churnSessions,
  measureStatePropagation,
  readMemoryMegabytes,
  startTickers,
  waitForStableUsage,
} from "../tests/faults/soak.js";
import { launchOptions } from "../tests/support/browser.js";
import { TestServer } from "../tests/support/grid.js";
import { waitUntil } from "../tests/support/wait.js";
import { chromium, readCpuMs } from "./util.js";

const SESSIONS_CHURNED = 500;
const SESSIONS_LIVE = 100;
const BROWSER_COUNT = 5;
const STATE_CHANGE_COUNT = 40;
const TIMEOUT_MS = 15 * 60_000;
/** Allows for heap fragmentation. */
const TOLERANCE_MEGABYTES = 1.5;

async function measureSeconds(work) {
  const startTime = performance.now();
  await work();
  return Math.round(performance.now() - startTime) / 1000;
}

const listThreadNames = (pid) => execFileSync("ps", ["-L", "-o", "comm=", "-p", pid]).toString();

const SCENARIOS = {
  async churn(grid) {
    // A peer that has vanished answers no ping.
    const silent = await grid.stream();
    silent.socket.pong = () => {};
    const reaped = measureSeconds(() => once(silent.socket, "close"));
    const measure = async () => {
      const usage = await waitForStableUsage(grid);
      // Freed memory returns to the system when the blocking threads exit.
      await waitUntil(() => !listThreadNames(grid.server.pid).includes("tokio"), "idle threads to end");
      return { ...usage, megabytes: readMemoryMegabytes(grid.server.pid, "Anonymous") };
    };

    await churnSessions(grid, 20);
    const before = await measure();
    const rounds = [];
    for (let done = 0; done < SESSIONS_CHURNED; done += 100) {
      rounds.push({ seconds: await measureSeconds(() => churnSessions(grid, 100)), ...(await measure()) });
    }
    console.table([before, ...rounds]);
    console.log(`A silent socket was closed after ${await reaped} s.`);
    const { megabytes: memory, seconds: _, ...after } = rounds.at(-1);
    assert.deepEqual({ ...after, megabytes: before.megabytes }, before);
    assert(memory < before.megabytes + TOLERANCE_MEGABYTES, `memory grew from ${before.megabytes} MB to ${memory} MB`);
  },

  async load(grid) {
    let sessions;
    const metrics = {
      "start all (s)": await measureSeconds(async () => (sessions = await startTickers(grid, SESSIONS_LIVE))),
    };
    const pages = [];
    while (pages.length < BROWSER_COUNT) {
      const page = await (await chromium.launch(launchOptions)).newPage({ viewport: { width: 1440, height: 900 } });
      await grid.signIn(page);
      await page.locator(`[data-session="${sessions.at(-1).id}"][data-state]`).waitFor();
      pages.push(page);
    }
    const latencies = [];
    const cpuBefore = readCpuMs([grid.server.pid]);
    const busy = await measureSeconds(async () => {
      for (const session of sessions.slice(0, STATE_CHANGE_COUNT))
        latencies.push(...(await measureStatePropagation(grid, session, pages)));
    });
    latencies.sort((left, right) => left - right);
    const keepers = grid.processes().filter(({ command }) => command.includes(" keeper "));
    Object.assign(metrics, {
      "state latency, median (ms)": latencies[latencies.length / 2],
      "state latency, 95th percentile (ms)": latencies[latencies.length * 0.95],
      "server CPU (%)": Math.round((readCpuMs([grid.server.pid]) - cpuBefore) / busy / 10),
      "server PSS (MB)": readMemoryMegabytes(grid.server.pid, "Pss"),
      "all keepers' PSS (MB)": Math.round(keepers.reduce((sum, { pid }) => sum + readMemoryMegabytes(pid, "Pss"), 0)),
      "restart (s)": await measureSeconds(() => grid.restart()),
    });
    console.table(metrics);
    assert.equal((await grid.sessions()).filter(({ live }) => live).length, SESSIONS_LIVE);
    await Promise.all(pages.map((page) => page.context().browser().close()));
  },
};

setTimeout(() => assert.fail(`the soak test exceeded ${TIMEOUT_MS} ms`), TIMEOUT_MS).unref();
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS)) {
  console.log(`${name}, at a load average of ${loadavg()[0]}`);
  const grid = await TestServer.start();
  await SCENARIOS[name](grid);
  grid.close();
}
