import { expect, test } from "../support/index.js";
import {
  confirmWithIme,
  expectTerminalFocused,
  expectTiles,
  pressShortcut,
  reportState,
  startShells,
} from "./helpers.js";

test("shortcuts jump to the longest waiting, move, zoom and open things", async ({ grid, page }) => {
  const [a, b, c, d] = await startShells(grid, "a", "b", "c", "d");
  await reportState(grid, c, "waiting");
  await reportState(grid, b, "waiting");
  await grid.signIn(page);
  await expectTiles(page, ["a", "b", "c", "d"]);

  for (const [key, session] of [
    ["j", c],
    ["j", b],
    ["ArrowDown", d],
    ["ArrowLeft", c],
    ["1", a],
  ]) {
    await pressShortcut(page, key);
    await expectTerminalFocused(page, session);
  }
  await page.keyboard.down("Control");
  for (const key of [",", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
  await page.keyboard.up("Control");
  await expectTerminalFocused(page, d);

  await pressShortcut(page, "z");
  await expectTiles(page, ["d"]);
  await pressShortcut(page, "j");
  await expectTiles(page, ["c"]);
  await pressShortcut(page, "z");

  const opened = {
    c: page.getByRole("dialog", { name: "New session" }),
    "?": page.getByRole("dialog", { name: "Keyboard shortcuts" }),
    m: page.getByRole("menu"),
    i: page.getByRole("complementary"),
    p: page.getByLabel("Prompt to send"),
  };
  for (const [key, panel] of Object.entries(opened)) {
    await pressShortcut(page, key);
    await expect(panel).toBeVisible();
    await page.keyboard.press("Escape");
    await expect(panel).toBeHidden();
    if (key !== "m") await expectTerminalFocused(page, c);
  }
});

test("the palette finds sessions and commands", async ({ grid, page }) => {
  const [, second] = await startShells(grid, "parser", "調査");
  await grid.signIn(page);
  await expectTiles(page, ["parser", "調査"]);
  await pressShortcut(page, "k");
  await confirmWithIme(page, "調査");
  await expect(page.getByRole("option")).toHaveCount(1);
  await page.keyboard.press("Enter");
  await expectTerminalFocused(page, second);
  await pressShortcut(page, "k");
  await page.keyboard.type("zoo\n");
  await expectTiles(page, ["調査"]);
  await expectTerminalFocused(page, second);
});

test("the agents' keys reach the terminal, and a shortcut's keys do not", async ({ grid, page }) => {
  const [shell] = await startShells(grid, "shell");
  await grid.type(shell, "clear; stty raw -echo; echo raw-$?; cat -v\r");
  await grid.waitForText(shell, "raw-0");
  await grid.signIn(page);
  await expectTiles(page, ["shell"]);
  await pressShortcut(page, "1");
  await pressShortcut(page, "Escape");
  await pressShortcut(page, "ArrowRight");
  await pressShortcut(page, "k");
  // Held down, the Enter that leaves the palette repeats.
  for (const act of ["down", "down", "up"]) await page.keyboard[act]("Enter");
  const keys = {
    "Control+k": "^K",
    "Control+p": "^P",
    "Control+b": "^B",
    "Control+ArrowLeft": "^[[1;5D",
    "Shift+Tab": "^[[Z",
    Escape: "^[",
    "?": "?",
    j: "j",
  };
  for (const key of Object.keys(keys)) await page.keyboard.press(key);
  const screen = await grid.waitForText(shell, "?j");
  expect(screen.replace("raw-0", "").trim()).toBe(Object.values(keys).join(""));
});
