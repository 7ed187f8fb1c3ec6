// Worktrees: creating one, listing its changes, forecasting conflicts, and showing a diff.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createRepository } from "../../tests/support/test-environment.js";
import { measureDuration, median, repeat } from "../util.js";
import { openPage } from "./page.js";

const getFileName = (index) => `${index % 200}/${index}.txt`;

function createRepositoryWithFiles(grid, files) {
  const name = `files-${files}`;
  for (let index = 0; index < files; index++) grid.write(`${name}/${getFileName(index)}`, `${index}\n`);
  // Garbage collection in the background would be measured too.
  grid.git(["config", "--global", "gc.auto", "0"]);
  return createRepository(join(grid.home, name), grid.env);
}

const getMedianRatio = (runs) => median(runs.map(({ time }) => time)) / median(runs.map(({ bare }) => bare));

async function measureGitOverhead(target, files, times) {
  const { grid } = target;
  const repo = createRepositoryWithFiles(grid, files);
  await target.openStream();
  const runs = await repeat(times, async (index) => ({
    bare: await measureDuration(() => grid.git(["worktree", "add", "-b", `bare-${index}`, `${repo}-${index}`], repo)),
    time: await measureDuration(() => target.openShell({ repo, worktree: true })),
  }));
  return getMedianRatio(runs);
}

export async function measureWorktreeCreation(target) {
  if (!target.isAgentgrid) return {};
  return {
    worktreeSmall: await measureGitOverhead(target, 500, 9),
    worktreeLarge: await measureGitOverhead(target, 50_000, 3),
  };
}

/** 50 files are committed, 50 edited and 10 new. */
export async function measureChanges({ grid, isAgentgrid }) {
  if (!isAgentgrid) return {};
  const { id, cwd } = await grid.start({ repo: createRepositoryWithFiles(grid, 50_000) });
  const edit = (from, to) => {
    for (let index = from; index < to; index++) writeFileSync(join(cwd, getFileName(index)), "edited\n");
  };
  await sleep(1000);
  edit(0, 50);
  grid.git(["commit", "-am", "Edit"], cwd);
  edit(50, 100);
  edit(50_000, 50_010);
  await sleep(3000);
  const runs = await repeat(15, async () => ({
    bare: await measureDuration(() => [
      grid.git(["status", "--porcelain"], cwd),
      grid.git(["diff", "--numstat", "main"], cwd),
    ]),
    time: await measureDuration(() => grid.api("GET", `/sessions/${id}/changes`)),
  }));
  return { changes: median(runs.map(({ time }) => time)), changesOverGit: getMedianRatio(runs) };
}

export async function measureForecast({ grid, isAgentgrid }) {
  if (!isAgentgrid) return {};
  const repo = createRepositoryWithFiles(grid, 500);
  const sessions = await repeat(30, () => grid.start({ repo }));
  async function measureAfterEdit(edited, text) {
    await sleep(3000);
    for (const { id, cwd } of edited) writeFileSync(join(cwd, getFileName(0)), `${id} ${text}\n`);
    return measureDuration(() => grid.api("GET", "/conflicts"));
  }
  return {
    forecast: await measureAfterEdit(sessions, "first"),
    forecastAgain: await measureAfterEdit(sessions.slice(0, 1), "second"),
  };
}

/** Runs in the page. */
async function openChanges() {
  const start = performance.now();
  document.querySelector(".work-badge").click();
  while (!document.querySelector(".changes-line .hljs-keyword")) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}

export async function measureDiffView(target) {
  if (!target.isAgentgrid) return {};
  const lines = Array.from({ length: 20_000 }, (_, index) => `let value_${index} = compute(${index}, "text");\n`);
  const browser = await openPage(target, 1);
  // The workload's files would come first, and push this one out of view.
  target.grid.git(["clean", "-fdq"]);
  writeFileSync(join(target.grid.repo, "large.rs"), lines.join(""));
  await sleep(2000);
  return { diffView: await browser.evaluate(`(${openChanges})()`) };
}
