import { deepStrictEqual } from "node:assert";
import { Viewer } from "./emulators.js";

/** The steps that collect the keeper state that `assertEquivalent` compares. */
export const FINAL_STEPS = [{ snapshot: { history: true } }, { snapshot: { history: false } }, { inspect: {} }];

/**
 * Takes the results of one run of the keeper. A viewer of all its output, and one that joins at any of its
 * snapshots, must reach the same state. With `direct`, so must an xterm.js that reads the program's own bytes.
 */
export function assertEquivalent([{ start }, ...steps], { direct }) {
  const live = new Viewer(start.size, start.history).play(steps, "output");
  const expected = live.state();
  deepStrictEqual(live.typed, "");
  deepStrictEqual(steps.at(-1).screen, live.screen());
  if (direct) deepStrictEqual(expected, new Viewer(start.size, start.history).play(steps, "feed").state());

  let { size } = start;
  for (const [index, step] of steps.entries()) {
    size = step.resize ?? size;
    if (typeof step.snapshot !== "string") continue;
    const rest = steps.slice(index);
    const joined = new Viewer(size, start.history).write(step.snapshot).play(rest, "output");
    deepStrictEqual(joined.typed, "");
    if (step.history) deepStrictEqual(joined.state(), expected);
    // A resize can bring lines back from the history, so a viewer without it gets a new snapshot instead.
    else if (!rest.some(({ resize }) => resize)) {
      deepStrictEqual(joined.state({ history: false }), live.state({ history: false }));
    }
  }
}
