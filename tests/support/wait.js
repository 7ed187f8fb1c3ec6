import { setTimeout } from "node:timers/promises";

/** Long, because a loaded machine may take many seconds to start an agent. */
export const TIMEOUT_MS = 30_000;
export const POLL_INTERVAL_MS = 25;

/** Resolves to the first truthy result of `probe`. `description` is a string, or a function that returns one. */
export async function waitUntil(probe, description = String(probe), timeout = TIMEOUT_MS) {
  const error = new Error();
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await setTimeout(POLL_INTERVAL_MS)) {
    const result = await probe();
    if (result) return result;
  }
  error.message = `Timed out waiting for ${typeof description === "function" ? description() : description}`;
  throw error;
}

/** Waits until the text that `read` returns matches `pattern`, a string or a RegExp, and returns that text. */
export function waitForText(read, pattern) {
  let text;
  const probe = async () => {
    text = await read();
    return (typeof pattern === "string" ? text.includes(pattern) : pattern.test(text)) && text;
  };
  return waitUntil(probe, () => `${pattern} in:\n${text}`);
}
