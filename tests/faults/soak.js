// Churn and load, at any size: soak.spec.js runs them small, and benches/soak.js in full.
import { isDeepStrictEqual } from "node:util";
import { listChildren, listDescriptors, readMemoryKibibytes, readProc } from "../support/proc.js";
import { startShell } from "../support/shell.js";
import { waitUntil } from "../support/wait.js";

export const readMemoryMegabytes = (pid, line) => readMemoryKibibytes(pid, line) / 1000;

/** Returns the server's resource counts, excluding idle HTTP connections, which the client closes. */
export function getResourceUsage(grid) {
  const ESTABLISHED = "01";
  const connections = readProc("net/tcp")
    .split("\n")
    .map((line) => line.trim().split(/ +/))
    .flatMap((fields) => (fields[3] === ESTABLISHED ? [`socket:[${fields[9]}]`] : []));
  const descriptors = listDescriptors(grid.server.pid).filter(({ target }) => !connections.includes(target));
  const processes = grid.processes().filter(({ command }) => !command.startsWith("tmux"));
  return {
    descriptors: descriptors.length,
    watches: descriptors.flatMap(({ details }) => details.match(/^inotify/gm) ?? []).length,
    processes: processes.length,
    children: listChildren(grid.server.pid).length,
    ptys: grid.processes().flatMap(({ pid }) => listDescriptors(pid).filter(({ target }) => target.endsWith("ptmx")))
      .length,
  };
}

/** The server closes descriptors in background tasks and reports no event for it. */
const STABLE_PERIOD_MS = 1000;

/** Returns the resource usage once only the server runs and the usage has not changed for STABLE_PERIOD_MS. */
export async function waitForStableUsage(grid) {
  let usage;
  let changedAt;
  const getStableUsage = () => {
    const previousUsage = usage;
    usage = getResourceUsage(grid);
    if (!isDeepStrictEqual(usage, previousUsage)) changedAt = performance.now();
    const hasNoChildren = usage.processes === 1 && usage.children === 0;
    return hasNoChildren && performance.now() - changedAt >= STABLE_PERIOD_MS && usage;
  };
  return waitUntil(getStableUsage, () => `stable resource usage, but the last sample is ${JSON.stringify(usage)}`);
}

/** Creates, uses and removes `count` sessions, four at a time. Every fifth has a tmux pane, and every third exits. */
export async function churnSessions(grid, count) {
  let startedCount = 0;
  const runWorker = async () => {
    while (startedCount < count) {
      const number = startedCount++;
      const session = await startShell(grid, { tmux: number % 5 === 0 });
      const stream = await grid.stream();
      const view = stream.watch(session, { size: { cols: 100, rows: 30 } });
      await view.waitForText("$");
      view.type(`seq 2000; echo ${number} > work.txt; echo written-$?\r`);
      await view.waitForText("written-0");
      await grid.api("POST", `/sessions/${session.id}/uploads?name=a.png`, Buffer.alloc(10_000));
      await grid.api("GET", `/sessions/${session.id}/changes`);
      if (number % 3 === 0) {
        view.type("exit\r");
        await grid.waitForState(session, "stopped");
      }
      await grid.api("DELETE", `/sessions/${session.id}`);
      stream.close();
    }
  };
  await Promise.all(Array.from({ length: 4 }, runWorker));
}

/**
 * Prints two lines a second, and reports each word that is typed as its state. A `read` that times out can lose
 * part of a word, so the clock is one that nothing is written to.
 */
const TICKER = String.raw`stty -echo
  while :; do read -t 0.5; echo "line $((++n)) of some build"; done <> <(:) &
  while read -r state; do printf '\033]7501;state=%s\a' $state; done`;

export async function startTickers(grid, count) {
  grid.configure(`[agents.ticker]\ncommand = ["bash", "-c", ${JSON.stringify(TICKER)}]\n`);
  const sessions = [];
  while (sessions.length < count) sessions.push(await grid.start({ agent: "ticker" }));
  return sessions;
}

/** Makes a ticker report `working`, and returns the milliseconds until each page's tile shows `running`. */
export async function measureStatePropagation(grid, session, pages) {
  const watchTile = (id) => {
    const tile = document.querySelector(`[data-session="${id}"][data-state]`);
    window.stateChangedAt = new Promise((resolve) => {
      const checkState = () => tile.dataset.state === "running" && resolve(Date.now());
      new MutationObserver(checkState).observe(tile, { attributeFilter: ["data-state"] });
    });
  };
  await Promise.all(pages.map((page) => page.evaluate(watchTile, session.id)));
  const sent = Date.now();
  await grid.type(session, "working\r");
  return Promise.all(pages.map(async (page) => (await page.evaluate(() => window.stateChangedAt)) - sent));
}
