import { existsSync } from "node:fs";
import { join } from "node:path";
import jsQR from "jsqr";
import { getButton } from "../page/helpers.js";
import { launchOptions } from "../support/browser.js";
import { expect, getTile, waitUntil } from "../support/index.js";
import { PHONE, tapButton, test } from "./helpers.js";

async function scanQrCode(image) {
  const SIDE = 300;
  const pixels = await image.evaluate(async (element, side) => {
    await element.decode();
    const canvas = new OffscreenCanvas(side, side).getContext("2d");
    canvas.drawImage(element, 0, 0, side, side);
    return btoa(
      canvas.getImageData(0, 0, side, side).data.reduce((text, byte) => text + String.fromCharCode(byte), ""),
    );
  }, SIDE);
  return jsQR(new Uint8ClampedArray(Buffer.from(pixels, "base64")), SIDE, SIDE).data;
}

/** Chromium subscribes only at its vendor's push service, so this call is stubbed to return the mock. */
function subscribeTo(subscription) {
  PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
    window.serverKey = applicationServerKey;
    return { toJSON: () => subscription };
  };
}

test("behind nginx a phone pairs, gets a push, approves a command and is signed out", async ({
  grid,
  nginx,
  page,
  playwright,
  pushService,
}) => {
  await grid.signIn(page);
  await getButton(page, "Settings").click();
  await page.getByRole("menuitem", { name: "Devices" }).click();
  await getButton(page, "Pair a device").click();
  await expect(page.getByText(`tailscale serve --bg ${grid.port}`)).toBeVisible();
  await expect(page.getByText(`at the top of ${grid.state}/config.toml`)).toBeVisible();
  grid.configure(`public_url = "${nginx.url}"\n[alerts]\naway_after_seconds = 0`);
  await getButton(page, "Pair a device").click();
  const link = await scanQrCode(page.getByRole("img", { name: "QR code" }));
  expect(link).toContain(`${nginx.url}/#code=`);

  // A private window can neither install an app nor take push messages.
  const context = await playwright.chromium.launchPersistentContext(join(grid.root, "phone"), {
    ...launchOptions,
    ...PHONE,
    args: [...launchOptions.args, `--ignore-certificate-errors-spki-list=${nginx.fingerprint}`],
    permissions: ["notifications"],
  });
  try {
    const inbox = pushService.subscribe();
    await context.addInitScript(subscribeTo, inbox.subscription);
    const phone = await context.newPage();
    await phone.goto(link);
    await expect(phone.getByText("No sessions yet")).toBeVisible();
    await expect(page.getByText("Android · Chrome is paired.")).toBeVisible();
    await expect(grid.api("POST", "/sign-in", { code: link.split("code=")[1] })).rejects.toThrow("was used");
    const devtools = await context.newCDPSession(phone);
    expect(await devtools.send("Page.getInstallabilityErrors")).toEqual({ installabilityErrors: [] });

    await tapButton(phone, "Notify me");
    await expect(getButton(phone, "Notify me")).toBeHidden();
    const session = await grid.start({
      agent: "codex",
      name: "parser",
      script: [{ command: "touch a.txt" }, { replyText: "Made it." }],
    });
    const message = await inbox.message(0);
    expect(message.key).toBe(await phone.evaluate(() => window.serverKey));

    const registrations = [];
    devtools.on("ServiceWorker.workerRegistrationUpdated", (event) => registrations.push(...event.registrations));
    await devtools.send("ServiceWorker.enable");
    const { registrationId } = await waitUntil(() => registrations[0]);
    await devtools.send("ServiceWorker.deliverPushMessage", { origin: nginx.url, registrationId, data: message.text });
    const [worker] = context.serviceWorkers();
    const shown = () =>
      worker.evaluate(async () => (await registration.getNotifications()).map(({ title, body }) => `${title} ${body}`));
    await expect.poll(shown).toEqual([expect.stringMatching(/^parser: Waiting Run .*touch a\.txt.*\?$/)]);

    await worker.evaluate(async () => {
      const [notification] = await registration.getNotifications();
      dispatchEvent(new NotificationEvent("notificationclick", { notification }));
    });
    await tapButton(getTile(phone, session), "Approve");
    expect(await inbox.message(1)).toMatchObject({ kind: "done", status: { last_reply: "Made it." } });
    expect(existsSync(join(session.cwd, "a.txt"))).toBe(true);

    // The address that a tap opens when no page runs.
    const fresh = await context.newPage();
    await fresh.goto(`${nginx.url}/#session=${session.id}`);
    await expect(getTile(fresh, session).getByLabel("The terminal's text")).toContainText("Made it.");

    await getButton(page.getByRole("listitem", { name: "Android" }), "Sign out").click();
    await getButton(page.getByRole("dialog", { name: "Sign out Android" }), "Sign out").click();
    await expect(fresh.getByText("Pair this device")).toBeVisible();
    await expect(page.getByRole("listitem")).toHaveCount(1);

    const { code } = JSON.parse((await grid.cli(["pair", "--json"])).stdout);
    await fresh.getByLabel("Pairing code").fill(code.toUpperCase().replace(/.{4}/g, "$& "));
    await tapButton(fresh, "Sign in");
    await expect.poll(() => grid.api("GET", "/devices")).toMatchObject([{ push: false }, { push: true }]);
    const token = await fresh.evaluate(() => JSON.parse(localStorage["agentgrid.token"]));
    for (const secret of [code, token]) expect(nginx.log() + grid.log).not.toContain(secret);
  } finally {
    await context.close();
  }
});
