// Measured at the WebSocket, with a client that does nothing but search the bytes.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { measureDuration, median, repeat } from "../util.js";
import { installWorkload, LAST_LINE } from "../workload.js";

/** Returns the milliseconds that a bare PTY takes for the output burst. */
export async function measureBarePty({ grid }) {
  const options = { cwd: grid.repo, env: grid.env, stdio: "ignore" };
  return measureDuration(() => execFileSync("script", ["--quiet", "--command", "./burst", "/dev/null"], options));
}

export async function measureBurst(target) {
  installWorkload(target);
  const shell = await target.openShell({ focused: true });
  const runs = await repeat(3, async () => {
    const bare = await measureBarePty(target);
    shell.type("clear\r");
    await sleep(200);
    shell.type("./burst\r");
    return { bare, time: await measureDuration(() => shell.waitForText(LAST_LINE)) };
  });
  const getMedian = (key) => median(runs.map((run) => run[key]));
  return { burst: getMedian("time"), burstOverPty: getMedian("time") / getMedian("bare"), barePty: getMedian("bare") };
}

export async function measureEchoLatency(shell) {
  const times = await repeat(200, async (index) => {
    await sleep(10);
    const time = await measureDuration(() => {
      shell.type("x");
      return shell.waitForText("x");
    });
    if (index % 50 === 49) shell.type("\x15");
    return time;
  });
  return median(times);
}

export async function measureEcho(target) {
  installWorkload(target);
  const shell = await target.openShell({ focused: true });
  const others = await repeat(8, () => target.openShell());
  const idle = await measureEchoLatency(shell);
  for (const other of others) other.type("./endless\r");
  await sleep(1000);
  return { echo: idle, echoDuringBursts: await measureEchoLatency(shell) };
}
