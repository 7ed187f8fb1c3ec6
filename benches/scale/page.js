// Each feature through the page, by the page's clock.
import { setTimeout as sleep } from "node:timers/promises";
import { chooseFromMenu, getButton, pressShortcut } from "../../tests/page/helpers.js";
import { waitForRequest } from "../../tests/support/agents.js";
import { launchOptions } from "../../tests/support/browser.js";
import { getTile, submitForm } from "../../tests/support/page.js";
import { chromium, repeat } from "../util.js";
import { RUN_COUNT, STABILIZATION_DELAY_MS } from "./constants.js";

/** For each view, the key after the leader, and what then appears. */
const VIEWS = {
  "New-session form": ["c", "dialog[open] form"],
  Palette: ["k", "dialog[open] [role=option]"],
  Inbox: ["i", ".inbox"],
  Zoom: ["z", ".session-sidebar"],
  "Explain a state": ["e", ".signals td"],
  Changes: ["d", ".changes-line"],
  Timeline: ["a", ".entry"],
};

/** Runs in the page: the time from the last key, click or drop, or else the load, to the frame that has `text` in `selector`. */
function startTimer([selector, text]) {
  let start = 0;
  for (const type of ["keydown", "click", "drop"]) addEventListener(type, ({ timeStamp }) => (start = timeStamp), true);
  const isShown = () => [...document.querySelectorAll(selector)].some(({ textContent }) => textContent.includes(text));
  window.took = (async () => {
    for (const deadline = Date.now() + 20_000; !isShown(); await new Promise(requestAnimationFrame)) {
      if (Date.now() > deadline) throw new Error(`There is no ${selector} with "${text}".`);
    }
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
  })();
}

/** Runs in the page. */
function createFileTransfer(bytes) {
  const transfer = new DataTransfer();
  transfer.items.add(new File([new Uint8Array(bytes)], "a.png"));
  return transfer;
}

export async function measurePage(grid, fixture, recordTime) {
  const { shell, agent, repo } = fixture;
  const browser = await chromium.launch(launchOptions);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, locale: "en-US" });
  await grid.signIn(page);
  // A reload would keep the zoom.
  await page.addInitScript(() => sessionStorage.clear());
  const buildTileSelector = ({ id }, rest) => `[data-session="${id}"]${rest}`;
  async function measure(name, action, selector, text = "") {
    await page.evaluate(startTimer, [selector, text]);
    await action();
    recordTime(name, await page.evaluate(() => window.took));
  }
  async function reopen(session) {
    await page.goto(grid.url, { waitUntil: "commit" });
    await measure("List sessions", () => {}, buildTileSelector(shell, " .xterm-rows"), "end-0");
    await getTile(page, session).locator(".terminal-view").click();
    await sleep(STABILIZATION_DELAY_MS / 2);
  }
  const confirm = (session, label) => async () => {
    await chooseFromMenu(page, session, label);
    await getButton(page.getByRole("dialog"), label).click();
  };
  const land = (label) => async () => {
    await getButton(page, "More ways to land").click();
    await page.getByRole("menuitem", { name: label }).click();
  };
  async function openDiskUse() {
    await getButton(page, "Settings").click();
    await page.getByRole("menuitem", { name: /^Disk use/ }).click();
  }

  await repeat(RUN_COUNT, async (index) => {
    for (const [name, [key, selector]] of Object.entries(VIEWS)) {
      await reopen(name === "Changes" ? shell : agent);
      await measure(name, () => pressShortcut(page, key), selector);
    }
    await measure("Delegations", () => page.getByRole("button", { name: /^Delegations/ }).click(), ".delegation");
    await pressShortcut(page, "k");
    await measure("Search", () => page.keyboard.type("head"), ".hit");
    await reopen(agent);
    await measure("Disk use", openDiskUse, ".work-size");

    await reopen(shell);
    await measure(
      "Screen with history",
      () => page.keyboard.press("Shift+PageUp"),
      buildTileSelector(shell, " .terminal-latest"),
    );
    await reopen(shell);
    const dataTransfer = await page.evaluateHandle(createFileTransfer, fixture.upload.length);
    const drop = () => getTile(page, shell).locator(".xterm-screen").dispatchEvent("drop", { dataTransfer });
    await measure("Upload", drop, buildTileSelector(shell, " .xterm-rows"), ".png");
    await page.keyboard.press("Control+u");

    const name = `page-${index}`;
    await reopen(agent);
    await measure("Save diagnostics", () => chooseFromMenu(page, agent, "Save diagnostics"), "dialog[open]", ".tar.gz");
    await reopen(agent);
    await pressShortcut(page, "p");
    await page.keyboard.insertText(grid.model.script([{ command: `touch ${name}` }, { replyText: name }]));
    await measure("Send a prompt", () => page.keyboard.press("Enter"), "body:not(:has(.prompt-box))");
    await waitForRequest(grid, agent, name);
    await sleep(STABILIZATION_DELAY_MS);
    const approve = () => getButton(getTile(page, agent), "Approve").click();
    await measure("Approve", approve, buildTileSelector(agent, "[data-state]:not([data-state=waiting])"));
    await grid.waitForState(agent, "done");
    await measure(
      "Put to sleep",
      () => chooseFromMenu(page, agent, "Put to sleep"),
      buildTileSelector(agent, "[data-state=stopped]"),
    );
    await pressShortcut(page, "p");
    await page.keyboard.insertText("Continue");
    const awake = buildTileSelector(agent, "[data-state]:not([data-state=stopped])");
    await measure("Wake by a prompt", () => page.keyboard.press("Enter"), awake);
    await grid.waitForState(agent, (snapshot) => snapshot.state === "done" && snapshot.last_reply === "OK.");

    await measure(
      "New session",
      () => submitForm(page, "shell", { Repository: repo, Name: name }),
      "[data-session][data-state=idle]",
      name,
    );
    const session = await grid.session({ id: name });
    fixture.edit(session);

    await grid.api("POST", "/jobs", { session: { agent: "codex", repo: session.cwd, name: "job", prompt: "Review" } });
    const job = await grid.waitForState({ id: "job" }, (snapshot) => snapshot.job !== "running");
    await measure("A job's report", () => getTile(page, job).locator(".job-badge").click(), ".report", "OK.");
    await grid.api("DELETE", "/sessions/job");
    await reopen(session);

    await measure("Stop", confirm(session, "Stop"), buildTileSelector(session, "[data-state=stopped]"));
    await measure(
      "Resume",
      () => chooseFromMenu(page, session, "Start again"),
      buildTileSelector(session, "[data-state=idle]"),
    );
    await measure("Remove", confirm(session, "Remove"), "button", "Undo");
    await measure("Restore", () => getButton(page, "Undo").click(), buildTileSelector(session, "[data-state=idle]"));
    await pressShortcut(page, "d");
    await measure("Commit", () => getButton(page, "Commit").click(), ".changes-outcome code", "agentgrid/");
    await land("Push to origin")();
    await measure("Push", () => getButton(page.getByRole("dialog"), "Push").click(), ".changes-outcome", "Pushed");
    grid.git(["commit", "-q", "--allow-empty", "-m", "Move on"], repo);
    await measure("Update", land("Update from main"), ".changes-outcome", "Updated");
    await measure("Merge", () => getButton(page, "Merge into main").click(), ".changes-outcome", "Merged");
    await grid.api("DELETE", `/sessions/${session.id}`);

    await sleep(STABILIZATION_DELAY_MS);
    await reopen(agent);
    await openDiskUse();
    const saved = page.getByRole("region", { name: "Removed, but saved" }).getByRole("listitem");
    await getButton(saved.filter({ hasText: name }), "Purge").click();
    const purgedSelector = `.work-disk:not(:has([aria-label^=Removed] li:nth-child(${await saved.count()})))`;
    await measure("Purge", () => getButton(page, "Delete permanently").click(), purgedSelector);
  });
  await browser.close();
}
