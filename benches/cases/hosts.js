// A second machine behind a real sshd on loopback, so the results exclude network latency.
import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Host } from "../../tests/support/host.js";
import { Shell } from "../targets.js";
import { repeat } from "../util.js";
import { installWorkload } from "../workload.js";
import { measureEchoLatency } from "./socket.js";

async function openSshShell({ grid }, host) {
  const [program, ...args] = host.ssh(["cd demo && exec bash"], { port: host.port, options: ["-tt"] });
  const ssh = spawn(program, args, { env: { ...grid.env, TERM: "xterm-256color" }, stdio: ["pipe", "pipe", "ignore"] });
  const shell = new Shell((keys) => ssh.stdin.write(keys));
  ssh.stdout.on("data", (data) => shell.receive(data));
  await shell.waitForText("$");
  return shell;
}

/** Returns the echo latency of one shell while eight others are idle, and while they print continuously. */
async function measureEchoes(open) {
  const shell = await open(true);
  const others = await repeat(8, () => open(false));
  const idle = await measureEchoLatency(shell);
  for (const other of others) other.type("./endless\r");
  await sleep(1000);
  const duringBursts = await measureEchoLatency(shell);
  for (const other of others) other.type("\x03");
  await sleep(2000);
  return [idle, duringBursts];
}

export async function measureHosts(target) {
  if (!target.isAgentgrid) return {};
  const host = await Host.start({ binary: target.grid.binary });
  try {
    installWorkload({ grid: host.account });
    // Only the second entry goes through the relay that can be blackholed.
    target.grid.configure(host.entry("direct", { port: host.port }));
    const openRemoteShell = (name, focused) => target.openShell({ host: name, repo: "~/demo", focused });
    const [sshEcho, sshEchoDuringBursts] = await measureEchoes(() => openSshShell(target, host));
    const [hubEcho, hubEchoDuringBursts] = await measureEchoes((focused) => openRemoteShell("direct", focused));

    target.grid.configure(host.entry("relayed"));
    const local = await target.openShell({ focused: true });
    const blockedShell = await openRemoteShell("relayed", false);
    const hubLocalEcho = await measureEchoLatency(local);
    host.network.blackhole();
    blockedShell.type("x".repeat(4 << 20));
    const hubLocalEchoBlackholed = await measureEchoLatency(local);
    return { sshEcho, sshEchoDuringBursts, hubEcho, hubEchoDuringBursts, hubLocalEcho, hubLocalEchoBlackholed };
  } finally {
    host.close();
  }
}
