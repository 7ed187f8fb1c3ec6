// Every feature at the base size and at ten times that: `node benches/scale.js [PROFILE]`, after building it.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TestServer } from "../tests/support/grid.js";
import { measureCommands } from "./scale/commands.js";
import { STABILIZATION_DELAY_MS } from "./scale/constants.js";
import { measurePage } from "./scale/page.js";
import { populate } from "./scale/populate.js";
import { median } from "./util.js";

const BASE_SIZE = { sessions: 10, files: 500, changedFiles: 20, historyLines: 10_000, toolCalls: 20, uploadBytes: 1e6 };
const FACTORS = [1, 10];
const INTERFACES = ["API", "CLI", "Page"];

const times = {};
for (const factor of FACTORS) {
  const size = Object.fromEntries(Object.entries(BASE_SIZE).map(([key, baseValue]) => [key, baseValue * factor]));
  const grid = await TestServer.start({ serve: false, config: `history_lines = ${size.historyLines}` });
  grid.binary = join(import.meta.dirname, `../target/${process.argv[2] ?? "release"}/agentgrid`);
  await grid.serve();
  const fixture = await populate(grid, size);
  for (const interfaceName of INTERFACES) {
    const recordTime = (name, time) => {
      times[name] ??= {};
      times[name][interfaceName + factor] = [...(times[name][interfaceName + factor] ?? []), time];
    };
    await sleep(2 * STABILIZATION_DELAY_MS);
    await (interfaceName === "Page"
      ? measurePage(grid, fixture, recordTime)
      : measureCommands(grid, fixture, interfaceName, recordTime));
  }
  grid.close();
}
console.log(`| ms at 1x / 10x | ${INTERFACES.join(" | ")} |\n| --- | --- | --- | --- |`);
for (const [name, samples] of Object.entries(times)) {
  const formatCell = (interfaceName) =>
    samples[interfaceName + 1] &&
    FACTORS.map((factor) => Math.round(median(samples[interfaceName + factor]))).join(" / ");
  console.log(`| ${[name, ...INTERFACES.map(formatCell)].join(" | ")} |`);
}
