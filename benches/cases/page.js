// Measured in Chromium.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Browser } from "../browser.js";
import { median, readCpuMs, repeat } from "../util.js";
import { installWorkload, LAST_LINE } from "../workload.js";
import { measureBarePty } from "./socket.js";

/** Time for a new browser to finish starting and for terminal sizes to stabilize. */
const STABILIZATION_DELAY_MS = 1500;

export async function openPage(target, count) {
  installWorkload(target);
  const browser = await Browser.start(target.grid);
  await browser.open(target, count);
  await browser.call("focus");
  await sleep(STABILIZATION_DELAY_MS);
  return browser;
}

export async function measurePageBurst(target) {
  const browser = await openPage(target, 1);
  const runs = await repeat(3, async () => {
    const bare = await measureBarePty(target);
    await browser.call("input", 0, "./burst");
    await sleep(200);
    const before = await browser.call("bytes");
    const time = await browser.press("\r", `${LAST_LINE}$ `);
    return { bare, time, bytes: (await browser.call("bytes")) - before };
  });
  const getMedian = (key) => median(runs.map((run) => run[key]));
  return {
    pageBurst: getMedian("time"),
    pageBurstOverPty: getMedian("time") / getMedian("bare"),
    burstBytes: getMedian("bytes") / 1e6,
  };
}

export async function measureInterrupt(target) {
  const browser = await openPage(target, 1);
  const times = await repeat(9, async (index) => {
    await browser.call("input", 0, "./endless\r");
    // The delay varies, so that it does not synchronize with a timer of the target.
    await sleep(700 + 37 * index);
    return browser.press("\x03", "$ ");
  });
  return { interrupt: median(times) };
}

async function measureTypingLatency(browser, keys = 25) {
  const letters = "abcdefghijklmnopqrstuvwxy".slice(0, keys);
  const times = await repeat(keys, async (index) => {
    await sleep(80 + ((index * 7) % 17));
    return browser.press(letters[index], letters.slice(0, index + 1));
  });
  await browser.press("\x15", "$ ");
  return median(times);
}

export async function measureTyping(target) {
  const browser = await openPage(target, 9);
  const idle = await measureTypingLatency(browser);
  for (let index = 1; index < 9; index++) await browser.call("input", index, "./endless\r");
  await sleep(STABILIZATION_DELAY_MS);
  const duringBursts = await measureTypingLatency(browser, target.isAgentgrid ? 25 : 7);
  return { typing: idle, typingDuringBursts: duringBursts, burstOverIdle: duringBursts / idle };
}

export async function measureStreamingAgents(target) {
  const browser = await openPage(target, 10);
  for (let index = 1; index < 10; index++) {
    await browser.call("input", index, `./replay ${index % 2 ? "codex" : "claude"}\r`);
  }
  await sleep(2 * STABILIZATION_DELAY_MS);
  const groups = [target.listPids(), browser.listPids(target.grid)];
  const before = groups.map(readCpuMs);
  await sleep(4000);
  const [agentsCpu, agentsBrowserCpu] = groups.map((pids, index) => (readCpuMs(pids) - before[index]) / 40);
  return { agentsCpu, agentsBrowserCpu, agentsTyping: await measureTypingLatency(browser) };
}

export async function measureHundredSessions(target) {
  if (!target.isAgentgrid) return {};
  for (let remaining = 100; remaining > 0; remaining--) await target.grid.start({ worktree: false });
  return { hundredTyping: await measureTypingLatency(await openPage(target, 9)) };
}

export async function measurePageLoad(target) {
  const count = target.isAgentgrid ? 9 : 1;
  const browser = await openPage(target, count);
  const measureLoadTime = async (text) => {
    const times = await repeat(7, async () => {
      await browser.newTab();
      await sleep(500);
      return browser.open(target, count, text);
    });
    return median(times);
  };
  const empty = await measureLoadTime("$");
  const loadBytes = (await browser.call("transferred")) / 1e6;
  if (!target.isAgentgrid) return { load: empty, loadBytes };
  for (let index = 0; index < count; index++) await browser.call("input", index, "./history\r");
  await browser.call("waitForLoad", count, LAST_LINE);
  const full = await measureLoadTime(LAST_LINE);
  return { load: full, fullOverEmpty: full / empty, loadBytes };
}

const OLD_CODEX = join(import.meta.dirname, "../../tests/node_modules/codex-old/bin/codex.js");
const WITHOUT_OSC_7501 = `agents.codex.command = [${JSON.stringify(OLD_CODEX)}]
agents.claude.command = ["env", "CLAUDE_CODE_DISABLE_TERMINAL_TITLE=1", "claude"]`;

export async function measureStateLatency(target) {
  if (!target.isAgentgrid) return {};
  const { grid } = target;
  const browser = await Browser.start(grid);
  const measureDelay = async (agent) => {
    const gate = grid.model.gate();
    const session = await grid.start({ agent, worktree: false, script: [{ command: "touch a.txt", after: gate }] });
    await gate.reached;
    await browser.open(target, 1, "");
    await sleep(STABILIZATION_DELAY_MS);
    await browser.call("watchStateChange", "1. Yes");
    gate.open();
    const delay = await browser.call("delay");
    await grid.api("DELETE", `/sessions/${session.id}`);
    return delay;
  };
  const getMedian = async (agent) => median(await repeat(3, () => measureDelay(agent)));
  const reported = { stateLatencyCodex: await getMedian("codex"), stateLatencyClaude: await getMedian("claude") };
  grid.configure(WITHOUT_OSC_7501);
  return {
    ...reported,
    stateLatencyOldCodex: await getMedian("codex"),
    stateLatencySilentClaude: await getMedian("claude"),
  };
}
