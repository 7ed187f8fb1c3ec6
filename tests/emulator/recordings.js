import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

/** What record.js saved: the first size, and steps of output and resizes. */
export function readRecording(name) {
  const { size, steps } = JSON.parse(gunzipSync(readFileSync(new URL(`fixtures/${name}.json.gz`, import.meta.url))));
  return { size, steps: steps.map((step) => (step.resize ? step : { feed: Buffer.from(step.feed, "latin1") })) };
}
