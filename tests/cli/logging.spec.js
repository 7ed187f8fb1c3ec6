// The server's log has a level, and attributes each command to its request.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runCliJson } from "../support/cli.js";
import { expect, test } from "../support/index.js";
import { runScript } from "../work/helpers.js";

test("AGENTGRID_LOG=debug logs a git command in the spans of its request and its operation", async ({ grid }) => {
  const session = await grid.start();
  expect(grid.log).not.toContain("DEBUG");
  await grid.kill();
  await grid.serve({ env: { AGENTGRID_LOG: "debug" } });
  runScript(grid, session.cwd, "touch file");
  await runCliJson(grid, ["commit", session.id]);
  const log = readFileSync(join(grid.state, "server.log"), "utf8");
  const span = `request{method=POST path=/api/sessions/${session.id}/land}`;
  expect(log).toContain(`${span}:land{session=${session.id}}: ran \`git commit\` exit_code=0`);
  expect(log).toContain(`${span}: responded status=200`);
});

test("the span of a creation names the session once it has an id", async ({ grid }) => {
  await grid.kill();
  await grid.serve({ env: { AGENTGRID_LOG: "debug" } });
  const { id } = await grid.start();
  const log = readFileSync(join(grid.state, "server.log"), "utf8");
  expect(log).toContain(`:create{session=${id}}:launch{session=${id}}: started the keeper`);
});

test("an unknown log level is refused with the valid ones", async ({ grid }) => {
  const { code, stderr } = await grid.cli(["serve", "--no-open"], { env: { AGENTGRID_LOG: "loud" } });
  expect(code).toBe(1);
  expect(stderr).toContain("AGENTGRID_LOG is `loud`; expected off, error, warn, info or debug");
});
