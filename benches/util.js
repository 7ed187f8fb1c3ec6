import { createRequire } from "node:module";
import { readMemoryKibibytes } from "../tests/support/proc.js";

export { readCpuMs } from "../tests/support/proc.js";

/** The benchmark shares the tests' packages. */
const fromTests = createRequire(new URL("../tests/", import.meta.url));
export const WebSocket = fromTests("ws");
export const { chromium } = fromTests("@playwright/test");

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs `task` several times, one after the other. */
export async function repeat(times, task) {
  const results = [];
  for (let index = 0; index < times; index++) results.push(await task(index));
  return results;
}

export async function measureDuration(task) {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Proportional set size: shared pages count once among the processes that share them. */
export const readPssMib = (pids) => sum(pids.map((pid) => readMemoryKibibytes(pid, "Pss") / 1024));
