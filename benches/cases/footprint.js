// Start-up, memory and idle CPU.
import { setTimeout as sleep } from "node:timers/promises";
import { waitForHttpOk } from "../targets.js";
import { measureDuration, median, readCpuMs, readPssMib, repeat } from "../util.js";
import { installWorkload, LAST_LINE } from "../workload.js";
import { openPage } from "./page.js";

export async function measureStartup(target) {
  await repeat(32, () => target.openShell());
  await sleep(1000);
  const memoryIdle = readPssMib(target.listPids());
  const times = await repeat(9, async () => {
    await target.stopServer();
    await sleep(200);
    return measureDuration(() => {
      target.startServer();
      return waitForHttpOk(target.url);
    });
  });
  return { start: median(times), memoryIdle };
}

export async function measureMemory(target) {
  installWorkload(target);
  const shells = await repeat(9, () => target.openShell());
  for (const shell of shells) {
    shell.type("./history\r");
    await shell.waitForText(LAST_LINE);
  }
  await sleep(1000);
  const pids = target.listPids();
  const memoryHistory = readPssMib(pids);
  for (const shell of shells) shell.type("./endless\r");
  const samples = await repeat(10, () => sleep(500).then(() => readPssMib(pids)));
  return { memoryHistory, memoryDuringBursts: Math.max(...samples) };
}

export async function measureStalledViewer(target) {
  installWorkload(target);
  const shell = await target.openShell({ focused: true });
  shell.type("./endless\r");
  await sleep(2000);
  const before = readPssMib(target.listPids());
  target.sockets[0].pause();
  await sleep(20_000);
  // ttyd's tmux client may have ended meanwhile.
  return { stall: readPssMib(target.listPids()) - before };
}

export async function measureIdleCpu(target) {
  await openPage(target, 9);
  const pids = target.listPids();
  const before = readCpuMs(pids);
  await sleep(20_000);
  return { idle: (readCpuMs(pids) - before) / 200 };
}
