// Runs the benchmark cases on each target in turn, and prints a Markdown table.
import { parseArgs } from "node:util";
import { measureIdleCpu, measureMemory, measureStalledViewer, measureStartup } from "./cases/footprint.js";
import { measureHosts } from "./cases/hosts.js";
import {
  measureHundredSessions,
  measureInterrupt,
  measurePageBurst,
  measurePageLoad,
  measureStateLatency,
  measureStreamingAgents,
  measureTyping,
} from "./cases/page.js";
import { measureBurst, measureEcho } from "./cases/socket.js";
import { measureTranscripts } from "./cases/transcripts.js";
import { measureChanges, measureDiffView, measureForecast, measureWorktreeCreation } from "./cases/work.js";
import { METRICS } from "./metrics.js";
import { TARGETS } from "./targets.js";

const CASES = {
  burst: measureBurst,
  "page-burst": measurePageBurst,
  interrupt: measureInterrupt,
  echo: measureEcho,
  typing: measureTyping,
  agents: measureStreamingAgents,
  "hundred-sessions": measureHundredSessions,
  load: measurePageLoad,
  "state-latency": measureStateLatency,
  start: measureStartup,
  memory: measureMemory,
  stall: measureStalledViewer,
  idle: measureIdleCpu,
  transcripts: measureTranscripts,
  hosts: measureHosts,
  worktree: measureWorktreeCreation,
  changes: measureChanges,
  forecast: measureForecast,
  "diff-view": measureDiffView,
};
const CASE_TIMEOUT_MS = 180_000;

function selectNames(names, available) {
  const unknown = names.find((name) => !Object.hasOwn(available, name));
  if (unknown) {
    console.error(`Unknown name "${unknown}". Choose from: ${Object.keys(available).join(", ")}`);
    process.exit(2);
  }
  return names.length > 0 ? names : Object.keys(available);
}

async function runCase(caseName, name) {
  const target = await TARGETS[name]();
  const timer = setTimeout(() => {
    throw new Error(`Case "${caseName}" did not finish on target "${name}" within ${CASE_TIMEOUT_MS} ms.`);
  }, CASE_TIMEOUT_MS);
  try {
    return await CASES[caseName](target);
  } finally {
    clearTimeout(timer);
    target.close();
  }
}

const formatNumber = (value) =>
  value === undefined ? "" : `${Math.abs(value) >= 100 ? Math.round(value) : +value.toPrecision(2)}`;
const printLine = (cells) => console.log(`| ${cells.join(" | ")} |`);

/** Compares the first target's value with the metric's limit. */
function formatResult(key, results, [primaryTarget]) {
  const [, limit, baseline] = METRICS[key];
  const value = results[primaryTarget][key] / (baseline ? results[baseline]?.[key] : 1);
  if (limit === undefined || Number.isNaN(value)) return "";
  const outcome = `${value <= limit ? "met" : "MISSED"}: ${+limit.toFixed(2)}`;
  return baseline ? `${formatNumber(value)}x ${baseline} (${outcome}x)` : `(${outcome})`;
}

const { values, positionals } = parseArgs({ options: { on: { type: "string" } }, allowPositionals: true });
const caseNames = selectNames(positionals, CASES);
const targetNames = selectNames(values.on?.split(",") ?? [], TARGETS);
const headers = ["Metric", ...targetNames, `Limit for ${targetNames[0]}`];
printLine(headers);
printLine(headers.map(() => "---"));
for (const caseName of caseNames) {
  const results = {};
  for (const name of targetNames) results[name] = await runCase(caseName, name);
  for (const [key, [label]] of Object.entries(METRICS)) {
    const cells = targetNames.map((name) => formatNumber(results[name][key]));
    if (cells.some(Boolean)) printLine([label, ...cells, formatResult(key, results, targetNames)]);
  }
}
