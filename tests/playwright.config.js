import { defineConfig } from "@playwright/test";
import { headlessShellOptions } from "./support/browser.js";
import { POLL_INTERVAL_MS, TIMEOUT_MS } from "./support/wait.js";

export default defineConfig({
  testMatch: "**/*.spec.js",
  outputDir: "results",
  fullyParallel: true,
  workers: "100%",
  retries: 0,
  forbidOnly: Boolean(process.env.CI),
  timeout: 3 * TIMEOUT_MS,
  expect: { timeout: TIMEOUT_MS, toPass: { intervals: [POLL_INTERVAL_MS] } },
  reporter: "list",
  use: {
    launchOptions: headlessShellOptions,
    actionTimeout: TIMEOUT_MS,
    locale: "en-US",
    viewport: { width: 1440, height: 900 },
    screenshot: "only-on-failure",
  },
});
