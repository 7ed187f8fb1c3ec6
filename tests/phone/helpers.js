import { test as base, expect } from "../support/index.js";
import { startNginx } from "./nginx.js";
import { startPushService } from "./push-service.js";

export const PHONE = {
  viewport: { width: 390, height: 844 },
  hasTouch: true,
  isMobile: true,
  userAgent:
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36",
};

export const test = base.extend({
  nginx: async ({ grid }, use) => {
    const nginx = await startNginx(grid);
    await use(nginx);
    nginx.stop();
  },
  pushService: async ({ grid }, use) => {
    const service = await startPushService(grid);
    await grid.restart();
    await use(service);
    service.close();
  },
});

/** Signs a device in without a browser. Its `api` resolves to the response. */
export async function addDevice(grid, name) {
  const device = {
    api: (method, path, body) =>
      fetch(`${grid.url}/api${path}`, {
        method,
        headers: { authorization: `Bearer ${device.token}`, "content-type": "application/json" },
        body: JSON.stringify(body),
      }),
  };
  const code = (await grid.api("POST", "/sign-in-links")).url.split("code=")[1];
  return Object.assign(device, await (await device.api("POST", "/sign-in", { code, name })).json());
}

export const openSession = (page, { name }) =>
  page
    .getByRole("navigation")
    .getByRole("button")
    .filter({ has: page.getByText(name, { exact: true }) })
    .tap();

/** An answer button is disabled until its position is stable. Playwright waits for that. */
export const tapButton = (scope, name) => scope.getByRole("button", { name, exact: true }).tap();

/** Picks a file for the prompt box, and resolves to its path once it shows there. */
export async function attachFile(page, name, text) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), tapButton(page, "Attach files")]);
  const uploaded = page.waitForResponse(/\/uploads\?/);
  await chooser.setFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  await expect(page.getByRole("button", { name: `Leave out ${name}` })).toBeVisible();
  return (await (await uploaded).json()).path;
}
