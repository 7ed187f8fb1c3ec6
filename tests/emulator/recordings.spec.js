import { expect, test } from "@playwright/test";
import { assertEquivalent, FINAL_STEPS } from "./differential.js";
import { runKeeperEmulator } from "./emulators.js";
import { readRecording } from "./recordings.js";
import { interrupt, Random } from "./streams.js";

const EXPECTED_FINAL_TEXT = {
  claude: "a draft, 下書き",
  "claude-inline": "a draft, 下書き",
  codex: "a draft, 下書き",
  "codex-inline": "a draft, 下書き",
  vim: "step_199",
  less: "step_199",
  shell: "挿入全角",
};

for (const [name, finalText] of Object.entries(EXPECTED_FINAL_TEXT)) {
  test(`${name} renders as in xterm.js, from a snapshot at any byte`, () => {
    const { size, steps } = readRecording(name);
    const start = { start: { size, history: 10_000 } };
    const random = new Random(1);
    const splitSteps = interrupt(steps, random, 20, { snapshot: { history: true } });
    const results = runKeeperEmulator([
      start,
      ...interrupt(splitSteps, random, 10, { snapshot: { history: false } }),
      ...FINAL_STEPS,
    ]);
    expect(results.at(-1).full.join("\n")).toContain(finalText);
    assertEquivalent(results, { direct: true });
    // Programs repaint after a resize, which would hide what went wrong before it.
    for (const [index, step] of splitSteps.entries()) {
      if (step.resize)
        assertEquivalent(runKeeperEmulator([start, ...splitSteps.slice(0, index), ...FINAL_STEPS]), { direct: true });
    }
  });
}
