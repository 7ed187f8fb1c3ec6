import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect, runInShell, startShell } from "../support/index.js";
import { buildStatusCommand } from "./helpers.js";

/** Mounts a small file system on the state directory. Returns undefined if the user may not mount. */
function mountSmallFileSystem(grid) {
  mkdirSync(grid.state);
  if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=128m", "tmpfs", grid.state]).status !== 0) return;
  const fillerFile = join(grid.state, "ballast");
  return {
    serve: (options) => grid.serve(options),
    fill: () => expect(() => writeFileSync(fillerFile, Buffer.alloc(128 * 2 ** 20))).toThrow("ENOSPC"),
    free: () => rmSync(fillerFile),
    close: () => execFileSync("umount", ["--lazy", grid.state]),
  };
}

/** The unprivileged fallback: no file of the server or a keeper grows past 256 bytes. */
function createFileSizeLimit(grid) {
  let limit = "unlimited";
  const apply = (bytes) => {
    limit = bytes;
    for (const { pid } of grid.processes().filter(({ command }) => / (serve|keeper) /.test(command))) {
      execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${limit}:`]);
    }
  };
  const limited = () => ["sh", "-c", `trap '' XFSZ; exec prlimit --fsize=${limit}: "$0" "$@"`, grid.binary];
  return {
    serve: (options) => grid.serve({ ...options, command: limited() }),
    fill: () => apply(256),
    free: () => apply("unlimited"),
    close() {},
  };
}

const test = base.extend({
  disk: async ({ grid }, use) => {
    const disk = mountSmallFileSystem(grid) ?? createFileSizeLimit(grid);
    await use(disk);
    disk.close();
  },
});
test.use({ gridOptions: { serve: false } });

const DISK_FULL_PATTERN = /No space left|File too large/;

test("on a full disk terminals keep working, changes are rejected atomically, and all recovers with space", async ({
  grid,
  disk,
}) => {
  await disk.serve();
  const session = await startShell(grid, { name: "kept" });
  await runInShell(grid, session, "echo precious > work.txt");
  const captureSideEffects = () => [
    grid.listStoredSessionIds(),
    readdirSync(join(grid.state, "worktrees")),
    grid.git(["branch", "--list"]),
  ];
  const before = captureSideEffects();

  disk.fill();
  await expect(grid.start()).rejects.toThrow(DISK_FULL_PATTERN);
  await expect(grid.api("PATCH", `/sessions/${session.id}`, { name: "lost" })).rejects.toThrow(DISK_FULL_PATTERN);
  await expect(grid.api("POST", `/sessions/${session.id}/uploads?name=a`, Buffer.alloc(9999))).rejects.toThrow(
    DISK_FULL_PATTERN,
  );
  expect(captureSideEffects()).toEqual(before);
  // More than the free space in the log's last block.
  await runInShell(
    grid,
    session,
    `for n in $(seq 90); do ${buildStatusCommand("working")}; done; ${buildStatusCommand("done")}`,
  );

  await grid.kill();
  await disk.serve();
  expect(await grid.sessions()).toMatchObject([{ name: "kept", live: true }]);
  await runInShell(grid, session, "grep precious work.txt");
  disk.free();
  await grid.waitForState(session, "done");

  disk.fill();
  await expect(grid.api("DELETE", `/sessions/${session.id}`)).rejects.toThrow(/nothing was removed/);
  expect(await grid.session(session)).toMatchObject({ state: "stopped" });
  disk.free();
  expect(grid.git(["status", "--short"], session.cwd)).toBe("?? work.txt");
  await grid.api("DELETE", `/sessions/${session.id}`);
  await startShell(grid);
});

test("on a full disk a device is locked out at once, and stays so after a restart", async ({ grid, disk }) => {
  await disk.serve();
  const pair = async (name) => {
    const code = (await grid.api("POST", "/sign-in-links")).url.split("code=")[1];
    const headers = { authorization: `Bearer ${(await grid.api("POST", "/sign-in", { code, name })).token}` };
    return async () => (await fetch(`${grid.url}/api/sessions`, { headers })).status;
  };
  const [lost, ...others] = [await pair("lost"), await pair("phone"), await pair("tablet")];
  disk.fill();
  expect(await grid.cli(["revoke", "lost"])).toMatchObject({ code: 0 });
  expect(await Promise.all([lost, ...others].map((sendRequest) => sendRequest()))).toEqual([401, 200, 200]);
  await grid.kill();
  await disk.serve();
  expect(await lost()).toBe(401);
});

test("on a full disk the token is replaced, and the old one stays refused", async ({ grid, disk }) => {
  await disk.serve();
  const headers = { authorization: `Bearer ${grid.token}` };
  const expectReplaced = async () => {
    expect((await fetch(`${grid.url}/api/sessions`, { headers })).status).toBe(401);
    expect(await grid.cli(["ls"])).toMatchObject({ code: 0 });
  };
  disk.fill();
  expect(await grid.cli(["rotate-token"])).toMatchObject({ code: 0 });
  await expectReplaced();
  await grid.kill();
  await disk.serve();
  await expectReplaced();
});

test("on a full disk a plain `serve` starts, though it can open no browser", async ({ grid, disk }) => {
  await disk.serve();
  await grid.kill();
  disk.fill();
  for (const name of ["xdg-open", "open"]) grid.write(`../bin/${name}`, "#!/bin/sh\n", 0o755);
  await disk.serve({ args: [] });
  expect(await grid.sessions()).toEqual([]);
});
