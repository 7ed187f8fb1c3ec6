import { test } from "@playwright/test";
import { assertEquivalent, FINAL_STEPS } from "./differential.js";
import { runKeeperEmulator } from "./emulators.js";
import { generateSteps, interrupt, Random } from "./streams.js";

const SEEDS = 400;

function checkSeeds({ odd }) {
  const runs = Array.from({ length: SEEDS }, (_, seed) => {
    const random = new Random(seed);
    let steps = interrupt(generateSteps(random, { odd }), random, 2, { snapshot: { history: true } });
    steps = interrupt(steps, random, 1, { snapshot: { history: false } });
    return [{ start: { size: random.size(), history: random.pick([0, 5, 1000]) } }, ...steps, ...FINAL_STEPS];
  });
  const results = runKeeperEmulator(runs.flat());
  for (const [seed, run] of runs.entries()) {
    try {
      assertEquivalent(results.splice(0, run.length), { direct: !odd });
    } catch (cause) {
      throw new Error(`Seed ${seed}: ${cause.message}`, { cause });
    }
  }
}

test("random output with resizes renders as in xterm.js, from a snapshot at any byte", () => {
  checkSeeds({ odd: false });
});

test("malformed and unusual output renders identically in the keeper and in every viewer", () => {
  checkSeeds({ odd: true });
});
