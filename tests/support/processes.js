// Finds and kills the processes of one test environment.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { readProc } from "./proc.js";

/** Returns "" if the process has exited or belongs to another user. */
function readProcessFile(pid, name) {
  try {
    return readProc(`${pid}/${name}`);
  } catch (error) {
    if (!["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(error.code)) throw error;
    return "";
  }
}

function readProcessStat(pid) {
  const [, name, rest = ""] = readProcessFile(pid, "stat").match(/^\d+ \((.*)\) (.*)/s) ?? [];
  const fields = rest.split(" ");
  return { name, state: fields[0], parent: Number(fields[1]), startTime: Number(fields[19]) };
}

function readProcessTable(root) {
  const ownStartTime = readProcessStat(process.pid).startTime;
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const { name, state, parent, startTime } = readProcessStat(pid);
      if (name === undefined || state === "Z" || startTime < ownStartTime) return [];
      // The format of `ps`: arguments on one line, or the name in brackets if there are none.
      const command =
        readProcessFile(pid, "cmdline")
          .replace(/\0+$/, "")
          .replace(/[\0\n]/g, " ") || `[${name}]`;
      const hasTestHome = `\0${readProcessFile(pid, "environ")}`.includes(`\0HOME=${root}/`);
      return [{ pid: Number(pid), parent, command, hasTestHome }];
    });
}

/** The equivalent of `readProcessTable` for systems without /proc. */
function queryProcessTable(root) {
  const runPs = (style) =>
    execFileSync("ps", [style, "-o", "pid=,ppid=,stat=,command="], { encoding: "utf8", maxBuffer: Infinity })
      .split("\n")
      .map((line) => line.match(/^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)/))
      .filter(Boolean)
      .map(([, pid, parent, command]) => ({ pid: Number(pid), parent: Number(parent), command }));
  const withTestHome = runPs("axeww").filter(({ command }) => command.includes(` HOME=${root}/`));
  return runPs("axww").map((entry) => ({ ...entry, hasTestHome: withTestHome.some(({ pid }) => pid === entry.pid) }));
}

/** `{ pid, parent, command }` of each live process that has its HOME or program under `root`, and of its descendants. */
export function listProcesses(root) {
  const table = process.platform === "linux" ? readProcessTable(root) : queryProcessTable(root);
  // A keeper has no environment, but its executable is in the state directory.
  const isUnderRoot = ({ command, hasTestHome }) => hasTestHome || command.startsWith(`${root}/`);
  const pids = new Set(table.filter(isUnderRoot).map(({ pid }) => pid));
  for (const pid of pids) for (const child of table.filter(({ parent }) => parent === pid)) pids.add(child.pid);
  return table.filter(({ pid }) => pids.has(pid)).map(({ pid, parent, command }) => ({ pid, parent, command }));
}

export function killProcesses(root) {
  for (let remaining = listProcesses(root); remaining.length > 0; remaining = listProcesses(root)) {
    for (const { pid } of remaining) {
      try {
        process.kill(pid, "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
    }
  }
}
