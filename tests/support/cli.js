import { expect } from "@playwright/test";

/** Runs the CLI with `--json`, asserts exit code 0 and returns the parsed stdout. `options` go to `grid.cli`. */
export async function runCliJson(grid, args, options) {
  const { code, stdout, stderr } = await grid.cli(["--json", ...args], options);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}
