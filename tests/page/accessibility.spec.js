import axe from "axe-core";
import { expect, getTile, test } from "../support/index.js";
import { getButton, pressShortcut, reportState, startShells } from "./helpers.js";

/** The themes differ only in colour, so the other rules run once. */
const AXE_OPTIONS = {
  light: {},
  dark: { runOnly: { type: "rule", values: ["color-contrast", "link-in-text-block"] } },
};

async function expectAccessible(page) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  for (const [colorScheme, options] of Object.entries(AXE_OPTIONS)) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveCSS("color-scheme", colorScheme);
    // A terminal's colours are its program's.
    const violations = await page.evaluate(
      async (options) => (await window.axe.run({ exclude: [".xterm-rows"] }, options)).violations,
      { ...options, resultTypes: ["violations"] },
    );
    const faults = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id} ${node.target}: ${node.failureSummary}`),
    );
    expect.soft(faults).toEqual([]);
  }
}

test("axe finds nothing in any view, light or dark", async ({ grid, page }) => {
  await page.goto(grid.url);
  await expectAccessible(page);
  await grid.signIn(page);
  await page.getByText("No sessions yet").waitFor();
  await expectAccessible(page);

  const waitingSession = await grid.start({ agent: "claude", script: [{ edit: "a.txt", content: "one\n" }] });
  for (const state of ["running", "done", "failed"])
    await reportState(grid, ...(await startShells(grid, state)), state);
  await expect(getButton(getTile(page, waitingSession), "Approve")).toBeEnabled();
  for (const key of ["i", "p", "m"]) await pressShortcut(page, key);
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await pressShortcut(page, "z");
  await expectAccessible(page);

  for (const key of ["c", "k", "?", "e"]) {
    await pressShortcut(page, key);
    await page.getByRole("dialog").waitFor();
    await expectAccessible(page);
    await page.keyboard.press("Escape");
  }
});

test.describe("in a Japanese browser", () => {
  test.use({ locale: "ja-JP" });

  test("the page is Japanese, and so are the server's errors and explanations", async ({ grid, page }) => {
    const [shell] = await startShells(grid, "shell");
    await reportState(grid, shell, "waiting");
    await grid.signIn(page);
    await expect(page.locator("html")).toHaveAttribute("lang", "ja");
    await expect(getTile(page, shell)).toContainText("回答待ち");
    await getButton(page, "新規セッション").click();
    await page.getByLabel("ベース").fill("no-such-ref");
    await getButton(page, "開始").click();
    await expect(page.getByRole("alert")).toHaveText(/^~\/demo に no-such-ref というブランチ[^a-z]+$/);
    await page.getByLabel("ベース").fill("");
    await page.route("**/api/session-batches", (route) =>
      route.fulfill({ status: 400, json: { code: "bad_base", message: "unknown" } }),
    );
    await getButton(page, "開始").click();
    await expect(page.getByRole("alert")).toHaveText(/^ベースが見つかりません。.*unknown/s);

    await page.keyboard.press("Escape");
    await pressShortcut(page, "e");
    await expect(page.getByRole("dialog")).toContainText(/回答待ちと報告しています.*キーパープログラムが起動/);
  });
});
