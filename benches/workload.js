// Commands for the shells. Each has to fit on a line of the smallest tile.
import { join } from "node:path";
import { generateLog } from "./log.js";

let burstLog;

/** Writes the workload scripts into the account's repository, where shells start. */
export function installWorkload({ grid }) {
  burstLog ??= generateLog({ bytes: 50e6 });
  const script = (name, text) => grid.write(`demo/${name}`, `#!/bin/sh\n${text}\n`, 0o755);
  grid.write("demo/burst.log", burstLog);
  grid.write("demo/history.log", generateLog({ lines: 10_100 }));
  script("burst", `cat burst.log; printf ${LAST_LINE}`);
  script("history", `cat history.log; printf ${LAST_LINE}`);
  script("endless", "while cat burst.log; do :; done");
  script("replay", `exec node '${join(import.meta.dirname, "replay.js")}' "$1"`);
}

export const LAST_LINE = "THE-END";
