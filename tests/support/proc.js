// Reads process information from /proc, for the tests and the benchmarks.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

export const readProc = (path) => readFileSync(`/proc/${path}`, "utf8");

function readIfExists(read) {
  try {
    return read();
  } catch (error) {
    // A descriptor or a process can disappear while it is being listed.
    if (!["ENOENT", "ESRCH"].includes(error.code)) throw error;
    return "";
  }
}

export const listDescriptors = (pid) =>
  [...readIfExists(() => readdirSync(`/proc/${pid}/fd`))].map((number) => ({
    target: readIfExists(() => readlinkSync(`/proc/${pid}/fd/${number}`)),
    details: readIfExists(() => readProc(`${pid}/fdinfo/${number}`)),
  }));

/** Returns the child pids of `pid`, including zombies. */
export const listChildren = (pid) =>
  readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readIfExists(() => readProc(`${pid}/task/${task}/children`)).match(/\d+/g) ?? [],
  );

/** Returns the field `line` of /proc/`pid`/`file`, in KiB. */
export const readMemoryKibibytes = (pid, line, file = "smaps_rollup") =>
  Number(readProc(`${pid}/${file}`).match(`\n${line}:\\s+(\\d+)`)[1]);

/** Returns the CPU time of `pids` at 10 ms resolution. The finer per-thread counters omit exited threads. */
export function readCpuMs(pids) {
  const ticks = (pid) => readProc(`${pid}/stat`).split(") ").at(-1).split(" ").slice(11, 13);
  return 10 * pids.flatMap(ticks).reduce((total, count) => total + Number(count), 0);
}
