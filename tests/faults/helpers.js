import { join } from "node:path";
import { waitUntil } from "../support/index.js";

export const getSessionFile = (grid, { id }, name) => join(grid.state, "sessions", id, name);

export const findKeeper = (grid, { id }) =>
  grid.processes().find(({ command }) => command.includes(" keeper ") && command.endsWith(id));

export const waitForProcessExit = (grid, pid) => waitUntil(() => !grid.processes().some((entry) => entry.pid === pid));

/** Waits until only the server, keepers and shells are left: a killed server's git keeps running by design. */
export const waitForChildProcesses = (grid) =>
  waitUntil(
    () => grid.processes().every(({ command }) => / (serve|keeper) |^\/bin\/bash$/.test(command)),
    () => `the end of ${JSON.stringify(grid.processes())}`,
  );

/** A shell command that sends an OSC 7501 report. */
export const buildStatusCommand = (state) => `printf '\\033]7501;state=${state}\\a'`;
