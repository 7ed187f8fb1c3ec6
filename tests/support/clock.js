// Lets a test skip the wait for one of the server's timeouts, with libfaketime.
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

/**
 * Only tokio's timers follow this clock. A thread's timed wait, as for a git command, never times out under it.
 * Where libfaketime is missing, `advance` has no effect and the timeout expires in real time.
 */
export class ServerClock {
  #grid;
  #offsetPath;
  #offsetSeconds = 0;
  #serverPid;

  constructor(grid) {
    this.#grid = grid;
    this.#offsetPath = join(grid.root, "clock-offset");
    this.#writeOffset();
  }

  /** Starts the server on this clock, after killing the one that runs. `env` has more variables. */
  async serve(env) {
    if (this.#grid.server) await this.#grid.kill();
    await this.#grid.serve({
      env: {
        ...env,
        LD_PRELOAD: "/usr/$LIB/faketime/libfaketimeMT.so.1",
        FAKETIME_TIMESTAMP_FILE: this.#offsetPath,
        FAKETIME_NO_CACHE: "1",
        FAKETIME_ONLY_CMDS: basename(this.#grid.binary),
      },
    });
    this.#serverPid = this.#grid.server.pid;
  }

  /** Expires every timeout that is due within `seconds`, so no other operation should be in progress. */
  async advance(seconds) {
    this.#offsetSeconds += seconds;
    this.#writeOffset();
    // An idle server reads the clock only when a request wakes it.
    await this.#grid.api("GET", "/about");
  }

  /** libfaketime leaves its shared memory behind when the server is killed. */
  close() {
    for (const name of ["faketime_shm", "sem.faketime_sem"])
      rmSync(`/dev/shm/${name}_${this.#serverPid}`, { force: true });
  }

  #writeOffset() {
    writeFileSync(`${this.#offsetPath}.new`, `+${this.#offsetSeconds}`);
    renameSync(`${this.#offsetPath}.new`, this.#offsetPath);
  }
}
