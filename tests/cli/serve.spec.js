import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { SIGN_IN_LINK } from "../support/grid.js";
import { expect, test, waitUntil } from "../support/index.js";

test.use({ gridOptions: { serve: false } });

/** Stubs the desktop's opener, and returns a function that waits for the file that it was given. */
function watchOpener(grid) {
  const record = join(grid.root, "opened");
  for (const name of ["xdg-open", "open"]) {
    grid.write(`../bin/${name}`, `#!/bin/sh\nprintf %s "$1" > ${record}.new && mv ${record}.new ${record}\n`, 0o755);
  }
  return async () => {
    await waitUntil(() => existsSync(record));
    return fileURLToPath(new URL(readFileSync(record, "utf8"), "file://"));
  };
}

for (const command of ["serve", "open"]) {
  test(`${command} opens the signed-in grid through a file that only the user can read`, async ({ grid, page }) => {
    const opened = watchOpener(grid);
    grid.env.DISPLAY = ":0";
    await grid.serve({ args: command === "serve" ? [] : ["--no-open"] });
    if (command === "open") expect(await grid.cli(["open"])).toMatchObject({ code: 0 });
    const file = await opened();
    expect(statSync(file).mode & 0o777).toBe(0o600);
    await page.goto(pathToFileURL(file).href);
    await expect(page.getByRole("button", { name: "New session" }).first()).toBeVisible();
  });
}

test("a second serve points to the running one", async ({ grid }) => {
  await grid.serve();
  const { code, stdout, stderr } = await grid.cli(["serve", "--port", "0", "--no-open"]);
  expect(code).toBe(0);
  expect(stdout + stderr).toContain("already");
  expect(Number((stdout + stderr).match(SIGN_IN_LINK)[1])).toBe(grid.port);
  expect(await grid.cli(["ls"])).toMatchObject({ code: 0 });
});

test("a busy port is named, and does not hinder the next start", async ({ grid }) => {
  const { port } = new URL(grid.model.url);
  const { code, stderr } = await grid.cli(["serve", "--port", port, "--no-open"]);
  expect(code).toBe(1);
  expect(stderr).toMatch(new RegExp(`${port}.*in use`));
  await grid.serve();
  expect(await grid.cli(["ls"])).toMatchObject({ code: 0 });
});

test("the CLI finds a server that came back on another port", async ({ grid }) => {
  await grid.serve();
  const session = await grid.start();
  await grid.kill();
  grid.port = 0;
  await grid.serve();
  expect((await grid.cli(["ls"])).stdout).toContain(session.name);
});

test("without AGENTGRID_HOME, the user's state and config directories are used", async ({ grid }) => {
  delete grid.env.AGENTGRID_HOME;
  grid.write(".config/agentgrid/config.toml", '[agents.mine]\ncommand = ["cat"]\n');
  await grid.serve();
  const { stdout } = await grid.cli(["new", "--agent", "mine", "--json"]);
  expect(JSON.parse(stdout).cwd).toContain(join(grid.home, ".local/state/agentgrid/worktrees"));
});

test("a long state directory with spaces and quotes works", async ({ grid }) => {
  grid.state = join(grid.home, "it's 状態", "long ".repeat(20).trim());
  grid.env.AGENTGRID_HOME = grid.state;
  await grid.serve();
  const session = await grid.start({ agent: "claude", script: [{ command: "touch a.txt" }] });
  await grid.waitForState(session, ({ request }) => request?.subject === "touch a.txt");
  await waitUntil(() => grid.events(session).includes("PermissionRequest"), "the hook");
});
