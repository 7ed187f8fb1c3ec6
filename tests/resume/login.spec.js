import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getButton } from "../page/helpers.js";
import { expect, getTile, test, waitUntil } from "../support/index.js";
import { getNextTurnContext, isDone, waitForTranscript } from "./helpers.js";

/** Stubs macOS's launchctl. Returns a function that ends the login of every keeper that has called it. */
function installLaunchctl(grid) {
  const [asked, ended] = ["asked", "ended"].map((name) => join(grid.root, name));
  const script = `#!/bin/sh
[ "$*" = managername ] || exit 64
if /usr/bin/grep -qsx $PPID '${ended}'; then echo "Could not get manager name." >&2; exit 153; fi
echo $PPID >>'${asked}'
echo Aqua`;
  writeFileSync(join(grid.root, "bin/launchctl"), script, { mode: 0o755 });
  return () =>
    waitUntil(() => existsSync(asked) && readFileSync(asked, "utf8")).then((ids) => writeFileSync(ended, ids));
}

test("a session that outlives its login is marked, and restarts with its conversation", async ({ grid, page }) => {
  const logOut = installLaunchctl(grid);
  const session = await grid.start({ agent: "claude", script: [{ replyText: "Apricot." }] });
  expect(await grid.waitForState(session, isDone("Apricot."))).toMatchObject({ flags: [] });
  await waitForTranscript(grid, session, "Apricot");
  await grid.kill();
  await logOut();
  await grid.serve();
  const stale = await grid.waitForState(session, ({ missing }) => missing === "no_login");
  expect(stale).toMatchObject({ live: true, flags: ["no_login"] });

  await grid.signIn(page);
  await expect(getTile(page, session).getByRole("button", { name: "Logged out" })).toBeVisible();
  await page.setViewportSize({ width: 390, height: 844 });
  await page.getByRole("navigation").getByRole("button", { name: "Logged out" }).click();
  await expect(getButton(getTile(page, session), "Restart")).toBeVisible();
  await getButton(getTile(page, session), "Logged out").click();
  await getButton(page.getByRole("dialog"), "Restart").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(await getNextTurnContext(grid, session)).toContain("Apricot");
  expect(await grid.session(session)).toMatchObject({ missing: null });
});
