// tests/install-packages, with a PATH that contains only stub programs and a stub package manager.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, openTerminal, test } from "../support/index.js";

const SCRIPT = join(import.meta.dirname, "../install-packages");
const INSTALLED_PROGRAMS = "curl faketime git git-crypt git-lfs nginx openssl ps ssh-keygen sshd systemd-analyze zsh";
const APT_CALLS = [
  "apt-get update -q",
  "apt-get install -qy --no-install-recommends chromium chromium-headless-shell fish tmux fonts-noto-cjk",
];

test.use({ gridOptions: { serve: false } });

/** Creates a PATH on which Chromium, fish, tmux and fonts-noto-cjk are missing. */
function createStubSystem(grid, packageManager, { userId = 0 } = {}) {
  const logPath = join(grid.home, "calls.log");
  const writeStub = (name, body = "") => grid.write(`stubs/${name}`, `#!/bin/sh\n${body}\n`, 0o755);
  const path = dirname(writeStub("id", `echo ${userId}`));
  for (const name of INSTALLED_PROGRAMS.split(" ")) writeStub(name);
  writeStub("dpkg-query", '[ "$4" != fonts-noto-cjk ] && echo installed');
  writeStub("sudo", `echo sudo >> ${logPath}; exec "$@"`);
  if (packageManager) writeStub(packageManager, `echo ${packageManager} "$@" >> ${logPath}`);
  for (const target of ["/bin/bash", "/usr/bin/env"]) symlinkSync(target, join(path, target.split("/").at(-1)));
  symlinkSync(process.execPath, join(path, "node"));
  return {
    path,
    writeStub,
    runInstaller: (args, env) =>
      spawnSync(SCRIPT, args, { env: { PATH: path, ...env }, stdio: ["ignore", "pipe", "pipe"], encoding: "utf8" }),
    listCalls: () => (existsSync(logPath) ? readFileSync(logPath, "utf8").trim().split("\n") : []),
  };
}

test("without a terminal, missing packages are listed and not installed", ({ grid }) => {
  const system = createStubSystem(grid, "apt-get");
  const { status, stderr } = system.runInstaller([]);
  expect(stderr).toMatch(/: chromium chromium-headless-shell fish tmux fonts-noto-cjk\n.*tests\/run --yes/);
  expect(status).toBe(1);
  expect(system.listCalls()).toEqual([]);
});

test("in CI, apt installs the missing packages", ({ grid }) => {
  const system = createStubSystem(grid, "apt-get");
  expect(system.runInstaller([], { CI: "true" }).status).toBe(0);
  expect(system.listCalls()).toEqual(APT_CALLS);
});

test("--yes installs through sudo for a user other than root", ({ grid }) => {
  const system = createStubSystem(grid, "apt-get", { userId: 1000 });
  expect(system.runInstaller(["--yes"]).status).toBe(0);
  expect(system.listCalls()).toEqual(APT_CALLS.flatMap((call) => ["sudo", call]));
});

test("Homebrew installs its own package names", ({ grid }) => {
  const system = createStubSystem(grid, "brew", { userId: 1000 });
  expect(system.runInstaller(["--yes"], { AGENTGRID_TEST_CHROMIUM: "/opt/chrome" }).status).toBe(0);
  expect(system.listCalls()).toEqual(["brew install fish tmux"]);
});

test("without a package manager, the missing programs are listed", ({ grid }) => {
  const { status, stderr } = createStubSystem(grid).runInstaller(["--yes"]);
  expect(stderr).toMatch(/: chromium fish tmux\nNeither apt-get nor brew/);
  expect(status).toBe(1);
});

test("the package manager is not called if nothing is missing", ({ grid }) => {
  const system = createStubSystem(grid, "apt-get");
  for (const name of ["google-chrome", "fish", "tmux"]) system.writeStub(name);
  system.writeStub("dpkg-query", '[ "$4" != chromium ] && echo installed');
  expect(system.runInstaller([])).toMatchObject({ status: 0, stderr: "" });
  expect(system.listCalls()).toEqual([]);
});

for (const [reply, exitCode, expectedCalls] of [
  ["y", 0, APT_CALLS],
  ["", 1, []],
]) {
  test(`at a terminal, the reply "${reply}" exits with ${exitCode}`, async ({ grid }) => {
    const system = createStubSystem(grid, "apt-get");
    const terminal = await openTerminal(grid);
    terminal.type(`PATH=${system.path} '${SCRIPT}'; echo exit-$?\r`);
    await terminal.waitForText("Install them with apt? [y/N]");
    expect(system.listCalls()).toEqual([]);
    terminal.type(`${reply}\r`);
    await terminal.waitForText(`exit-${exitCode}`);
    expect(system.listCalls()).toEqual(expectedCalls);
  });
}
