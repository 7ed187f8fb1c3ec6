import { expect, getTile, startShell } from "../support/index.js";

/** Starts one shell for each name, in that order. */
export async function startShells(grid, ...names) {
  const sessions = [];
  for (const name of names) sessions.push(await startShell(grid, { name, worktree: false }));
  return sessions;
}

const REPORTS = { running: "working", waiting: "blocked:kind=question", done: "done", failed: "error" };

/** Reports `state` through OSC 7501 from a program that keeps running in the shell `session`. */
export async function reportState(grid, session, state, message = "") {
  const body = `state=${REPORTS[state]}:msg=${Buffer.from(message).toString("base64")}`;
  if (!session.reporter) {
    await grid.type(
      session,
      `clear; echo reporter-$?; while read -rs body; do printf '\\033]7501;%s\\a' "$body"; done\r`,
    );
    await grid.waitForText(session, "reporter-0");
    session.reporter = true;
  }
  await grid.type(session, `${body}\r`);
  return grid.waitForState(session, state);
}

/** Presses the leader, then a key. */
export async function pressShortcut(page, key) {
  await page.keyboard.press("Control+,");
  await page.keyboard.press(key);
}

export const getButton = (scope, name) => scope.getByRole("button", { name, exact: true });

export async function chooseFromMenu(page, session, item) {
  await getButton(getTile(page, session), "Session menu").click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

export const expectTiles = (page, names) => expect(page.locator("[data-session]:visible h2")).toHaveText(names);

export const expectTerminalFocused = (page, session) =>
  expect(getTile(page, session).locator("textarea")).toBeFocused();

export async function openInbox(page) {
  await page.getByRole("button", { name: /^Inbox/ }).click();
  return page.getByRole("complementary", { name: "Inbox" });
}

/** Collects the bodies of the page's POSTs to a route. */
export function recordPosts(page, route) {
  const bodies = [];
  page.on("request", (request) => {
    if (request.method() === "POST" && request.url().endsWith(route)) bodies.push(request.postDataJSON());
  });
  return bodies;
}

/** Composes text in the focused field and confirms it with Enter, in Chromium's order of events and in Safari's. */
export async function confirmWithIme(page, text) {
  const devtools = await page.context().newCDPSession(page);
  const enter = { key: "Enter", code: "Enter", windowsVirtualKeyCode: 229 };
  await devtools.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", ...enter });
  await devtools.send("Input.insertText", { text });
  await devtools.send("Input.dispatchKeyEvent", { type: "keyDown", text: "\r", ...enter });
}
